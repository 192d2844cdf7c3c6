// Small pieces that several tabs use.
import { copyButton } from "../common/clipboard.js";
import { element } from "../common/dom.js";
import { update } from "../common/update.js";
import { inRun, linkTo } from "./place.js";
import { currentRun, endpointUrl, server } from "./server.js";

/** @typedef {import("../common/dom.js").Child} Child */

/** @param {[string, Child | Child[]][]} pairs those with no value are left out */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element(
    "dl",
    { class: "facts" },
    known.flatMap(([name, value]) => [
      element("dt", { "data-key": name }, name),
      element("dd", { "data-key": name }, value),
    ]),
  );
}

/**
 * @param {string} text
 * @param {string} label
 */
export function copyable(text, label) {
  return element(
    "div",
    { class: "copyable", "data-version": text },
    element("code", {}, text),
    copyButton(() => text, label),
  );
}

/** @param {string} clause a link to the spec, or words that say why there is none */
export function clauseLink(clause, label = clause.replace(/^.*\/specification\//, "")) {
  if (!clause.startsWith("https://")) return element("span", { class: "muted" }, clause);
  return element("a", { href: clause, target: "_blank", rel: "noreferrer" }, label);
}

/**
 * A link that calls a tool in the reference host.
 * @param {string} label
 * @param {{path: string, tool: string, arguments: object}} target
 * @param {{era?: string, style?: string}} [options]
 */
export function hostLink(label, target, { era = "modern", style = "button primary" } = {}) {
  const query = { endpoint: inRun(target.path), tool: target.tool, arguments: JSON.stringify(target.arguments), era };
  const href = `host?${new URLSearchParams({ ...query, call: "1" })}`;
  // Off loopback and HTTPS, the host knows by Referer alone that the link is ours. This one gives just the origin.
  return element("a", { href, target: "_blank", referrerpolicy: "origin", class: style }, label);
}

export function knownGoodLink() {
  const target = { path: "/mcp", tool: "debug-tool", arguments: { contentType: "mixed" } };
  return hostLink("Render debug-tool in the reference host", target);
}

export function endpointField() {
  return copyable(endpointUrl("/mcp"), "Copy URL");
}

/** @param {string | null} ids joined by commas */
export function variantLinks(ids) {
  return (ids?.split(",") ?? []).map((variant) =>
    element("a", { href: linkTo({ tab: "catalogue", variant, era: "" }), class: "badge info" }, variant),
  );
}

/**
 * A link to an entry, with nothing in force that could hide its row.
 * @param {number} seq
 * @param {Child} [label]
 */
export function entryLink(seq, label = `#${seq}`) {
  const unfiltered = { filter: "", from: "", kind: "", paused: "" };
  return element(
    "a",
    { href: linkTo({ tab: "traffic", entry: seq, instance: server.instance, ...unfiltered }) },
    label,
  );
}

/** @param {import("./place.js").Changes} changes what closes the detail */
export function backLink(changes) {
  return element("a", { href: linkTo(changes), class: "back" }, "← Back to the list");
}

/**
 * @param {string} tone
 * @param {(Child | Child[])[]} words
 */
export const banner = (tone, ...words) => element("p", { class: `banner ${tone}`, "data-key": tone }, ...words);

/** @param {string} words */
export const muted = (words) => element("p", { class: "muted" }, words);

/** @param {number} dropped */
export function droppedNote(dropped) {
  // The server may no longer know how many a forgotten run had.
  const number = `${currentRun()?.forgotten ? "at least " : ""}${dropped.toLocaleString("en-US")}`;
  return dropped ? `The journal has dropped this run's oldest entries (${number}).` : "";
}

/**
 * The text, with what matches `remark` highlighted.
 * @param {string} text
 */
export function withRemarks(text, remark = /(«[^«»]*»)/) {
  return text.split(remark).map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
}

/**
 * The chosen value is always an option, so that a select never seems to show another.
 * @param {HTMLElement} control
 * @param {string[]} values
 * @param {string} chosen
 * @param {string} [any] the label of the empty value, if that is a choice
 */
export function setOptions(control, values, chosen, any) {
  const select = /** @type {HTMLSelectElement} */ (control);
  const all = [...new Set([...(any ? [""] : []), ...values, chosen])];
  update(
    select,
    all.map((value) => element("option", { value, "data-key": value }, value || any)),
  );
  if (select.value !== chosen) select.value = chosen;
}
