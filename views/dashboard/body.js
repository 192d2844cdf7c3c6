// One side of an exchange: its headers, its body as text, and the messages in it.
import { element } from "../common/dom.js";
import { compactJson, count } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { withRemarks } from "./parts.js";

/**
 * @typedef {{headers?: Record<string, string>, size: number, sha256: string | null, truncated: boolean,
 *   masked: boolean, decodedFrom?: string, lastReply?: {truncated: boolean}}} Body
 * @typedef {{text: string, name: string, id: string}} StreamEvent
 * @typedef {{text: string, events: StreamEvent[] | null, endsInsideEvent: boolean, lastReply: string | null}} Readable
 * @typedef {import("../common/dom.js").Child} Child
 */

const INVISIBLE = /(«(?:CR|U\+[\dA-F]+|byte [\dA-F]{2})»)/;
const MOST_EVENTS_OPEN = 5;

/**
 * @param {string} caption
 * @param {Body} body
 * @param {Readable} readable
 */
export function message(caption, body, { text, events, endsInsideEvent, lastReply }) {
  const fields = Object.entries(body.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const tree = events || body.truncated ? null : jsonTree(text);
  const hasMarks = INVISIBLE.test(text);
  const how = `${body.decodedFrom ? ` of ${body.decodedFrom}, decoded` : ", as text"}`;
  const label = `${count(body.size, "byte")}${how}${hasMarks ? ", with invisible characters marked" : ""}`;
  const digest = body.sha256 ? ` SHA-256 of the whole: ${body.sha256}` : "";
  const lastLabel = `The last reply${body.lastReply?.truncated ? ", of which only the start is kept" : ""}`;
  return element(
    "figure",
    { class: "code" },
    element("figcaption", {}, caption),
    body.masked && warning("masked", "Credentials in this body are masked."),
    fields.length > 0 && fold("headers", count(fields.length, "header"), !body.size, marked(fields.join("\n"))),
    body.size > 0 && fold("text", label, hasMarks || !(tree || events?.length || lastReply), marked(text)),
    tree,
    events && stream(events),
    endsInsideEvent && warning("unfinished", "The last event has no blank line after it, so a client drops it."),
    body.truncated && warning("cut", `Only the start${lastReply ? " and the last reply are" : " is"} kept.${digest}`),
    lastReply && fold("last", lastLabel, true, jsonTree(lastReply) ?? marked(lastReply)),
  );
}

/**
 * Replies stand out, and the events between them are folded together.
 * @param {StreamEvent[]} events
 */
function stream(events) {
  /** @type {(HTMLElement | HTMLElement[])[]} */
  const parts = [];
  for (const [index, { text, name, id }] of events.entries()) {
    const value = parse(text);
    const isReply = [value].flat().some((each) => each?.result !== undefined || each?.error !== undefined);
    const what = isReply ? "reply" : typeof value?.method === "string" ? value.method : text ? "data" : "no data";
    const label = [`${index + 1}. ${what}`, name !== "message" && `event: ${name}`, id && `id: ${id}`];
    const node = fold(index, label.filter(Boolean).join(" · "), isReply, jsonTree(text) ?? marked(text));
    const last = parts.at(-1);
    if (!isReply && Array.isArray(last)) last.push(node);
    else parts.push(isReply ? node : [node]);
  }
  return parts.map((part, index) =>
    Array.isArray(part)
      ? fold(`events ${index}`, count(part.length, "event"), part.length <= MOST_EVENTS_OPEN, part)
      : part,
  );
}

/**
 * @param {string | number} key
 * @param {string} label
 * @param {boolean} open
 * @param {Child | Child[]} content
 */
function fold(key, label, open, content) {
  return element("details", { class: "fold", "data-key": key, open }, element("summary", {}, label), content);
}

/**
 * @param {string} key
 * @param {string} words
 */
const warning = (key, words) => element("p", { class: "warn", "data-key": key }, words);

/** @param {string} text */
const marked = (text) => element("pre", { tabindex: 0 }, withRemarks(text, INVISIBLE));

/**
 * A tree, unless it would misstate the text: parsing rounds long numbers and merges repeated keys.
 * @param {string} text
 */
function jsonTree(text) {
  /** @param {string} json */
  const keys = (json) => json.split(/"\s*:/).length;
  const value = parse(text);
  if (value === undefined || /[:,[]\s*-?[\d.]{16}/.test(text) || keys(text) !== keys(compactJson(value))) return null;

  return element("div", { "data-version": text }, jsonView(value, { open: 4 }));
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
