// Renders content blocks and resource contents. Any field may be missing or of the wrong type.
import { badge, element } from "../common/dom.js";
import { brief, count, isObject } from "../common/json-text.js";
import { jsonView, longText, paged } from "../common/json-view.js";
import { bytesOf, media } from "./media.js";
import { button, lengthOf, muted, row, stack } from "./parts.js";

const BLOCKS_A_PAGE = 12;
const LONG_TEXT = 300;

/** @typedef {import("./bridge.js").Bridge} Bridge */
/** @typedef {{facts?: unknown[], body: import("../common/dom.js").Child[], rest?: object}} Rendering */

/** @type {Map<unknown, (block: any, bridge: Bridge) => Rendering | false>} False where the block is malformed. */
const RENDERERS = new Map(
  Object.entries({
    text: ({ text, ...rest }) => typeof text === "string" && { facts: [lengthOf(text)], body: [textView(text)], rest },
    image: (block) => mediaBlock("img", block),
    audio: (block) => mediaBlock("audio", block),
    resource: ({ resource, ...rest }) => isObject(resource) && { body: [resourceView(resource)], rest },
    resource_link: ({ uri, name, mimeType, ...rest }, /** @type {Bridge} */ bridge) =>
      typeof uri === "string" && { facts: [mimeType], body: [linkView(uri, name, bridge)], rest },
  }),
);

/**
 * @param {unknown[]} blocks
 * @param {Bridge} bridge
 */
export function blocksView(blocks, bridge) {
  const list = paged(blocks.length, (index) => blockView(blocks[index], bridge), BLOCKS_A_PAGE);
  list.className = "grid";
  return list;
}

/**
 * @param {unknown} block
 * @param {Bridge} bridge
 */
function blockView(block, bridge) {
  const { type, ...fields } = isObject(block) ? block : /** @type {Record<string, any>} */ ({});
  const rendering = RENDERERS.get(type)?.(fields, bridge);
  const { facts = [], body, rest = {} } = rendering || { body: [jsonView(block)] };
  const fault = RENDERERS.has(type) ? "malformed" : isObject(block) ? "unknown type" : "not an object";
  const name = brief(type ?? "no type", 40);
  return element(
    "div",
    { class: fields.text?.length > LONG_TEXT ? "box wide" : "box", "data-block": name },
    row(badge(name, "info"), !rendering && badge(fault, "warn"), factsView(facts)),
    body,
    restView(rest),
  );
}

/** @param {unknown[]} facts */
const factsView = (facts) => muted(facts.flatMap((fact) => (fact === undefined ? [] : brief(fact))).join(" · "));

/** @param {object} rest */
const restView = (rest) => Object.keys(rest).length > 0 && jsonView(rest, { open: 3 });

/** @param {string} text */
const textView = (text) => element("pre", { class: "scroll" }, longText(text));

/**
 * @param {"img" | "audio"} tag
 * @param {any} block
 */
function mediaBlock(tag, { data, mimeType, ...rest }) {
  return typeof data === "string" && { facts: [mimeType ?? "no MIME type"], body: [media(tag, data, mimeType)], rest };
}

/** @param {unknown} contents one item of a read, or an embedded resource */
function resourceView(contents) {
  if (!isObject(contents)) return jsonView(contents);
  const { uri, mimeType, ...rest } = contents;
  const [text, blob] = ["text", "blob"].map((key) => {
    const body = rest[key];
    if (typeof body !== "string") return null;
    delete rest[key];
    return body;
  });
  const tag = /^image\//.test(brief(mimeType)) ? "img" : /^audio\//.test(brief(mimeType)) && "audio";
  const size = text !== null ? lengthOf(text) : blob !== null ? `${bytesOf(blob)} as a blob` : "no text or blob";
  return stack(
    row(element("code", {}, brief(uri ?? "no URI", 2000)), factsView([mimeType ?? "no MIME type", size])),
    text !== null && folded(text),
    blob !== null && (tag ? media(tag, blob, mimeType) : folded(blob)),
    restView(rest),
  );
}

/**
 * A whole view's HTML would bury the facts around it.
 * @param {string} text
 */
function folded(text) {
  if (text.length < 1200) return textView(text);
  return element("details", {}, element("summary", { class: "mono muted" }, brief(text, 60)), textView(text));
}

/**
 * The reply to a `resources/read`.
 * @param {import("./bridge.js").Reply} reply
 */
export function readView({ result, error }) {
  if (error !== undefined) return stack(row(badge("error", "bad")), jsonView(error));
  if (!Array.isArray(result?.contents)) return stack(row(badge("no list of contents", "warn")), jsonView(result));
  const { contents, ...rest } = result;
  const list = paged(contents.length, (index) => element("div", { class: "box" }, resourceView(contents[index])), 6);
  list.className = "grid";
  return stack(
    row(badge(`${count(contents.length, "item")} in contents`), restView(rest) && jsonView(rest, { open: 0 })),
    list,
  );
}

/**
 * @param {string} uri
 * @param {unknown} name
 * @param {Bridge} bridge
 */
function linkView(uri, name, bridge) {
  const outcome = element("div", { role: "status" });
  const read = async () => {
    outcome.replaceChildren(muted("Waiting for the host…"));
    outcome.replaceChildren(readView(await bridge.request("resources/read", { uri })));
  };
  const title = element("b", {}, brief(name ?? "no name"));
  return element("div", {}, row(title, button("Read", read, "quiet")), element("code", {}, brief(uri, 2000)), outcome);
}
