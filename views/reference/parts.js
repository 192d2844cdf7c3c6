// Small pieces that several panels are built from.
import { copyButton } from "../common/clipboard.js";
import { element } from "../common/dom.js";
import { characters, count, jsonText } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";

/** @typedef {import("../common/dom.js").Child} Child */

/** @param {Child[]} children */
export const row = (...children) => element("div", { class: "row" }, children);

/** @param {Child[]} children */
export const stack = (...children) => element("div", { class: "stack" }, children);

/** @param {Child[]} children */
export const muted = (...children) => element("span", { class: "muted" }, children);

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
export const button = (label, onclick, kind = "") => element("button", { type: "button", class: kind, onclick }, label);

/** @param {() => unknown} getValue */
export const copyJson = (getValue, label = "Copy JSON") =>
  copyButton(() => jsonText(getValue(), { indent: "  " }), label);

/** @param {string} text */
export const lengthOf = (text) => count(characters(text), "character");

/**
 * A titled box for one field of a message, which also says when the field is not there.
 * @param {string} title
 * @param {unknown} value
 */
export function field(title, value, open = 2) {
  const body = value === undefined ? muted("absent") : element("div", { class: "scroll" }, jsonView(value, { open }));
  return box(title, body);
}

/**
 * @param {string} title
 * @param {Node} body
 */
export const box = (title, body) =>
  element("div", { class: "box", "data-field": title }, element("h3", {}, title), body);

/**
 * A box with the fields that nothing else shows, if there are any.
 * @param {object} rest
 */
export const otherFields = (rest) => Object.keys(rest).length > 0 && field("other fields", rest, 1);
