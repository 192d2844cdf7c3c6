import { badge, element } from "../../common/dom.js";
import { longText, paged } from "../../common/json-view.js";

/** @import { Json } from "../values.js" */

/**
 * Checked content blocks, as a chat shows them.
 * @param {Json[]} blocks
 */
export function blockList(blocks) {
  if (!blocks.length) return element("p", { class: "muted" }, "No content blocks.");
  const item = (/** @type {number} */ index) =>
    element("div", { class: "block" }, badge(blocks[index].type), body(blocks[index]));
  return element("div", {}, paged(blocks.length, item));
}

/** @param {Json} block */
function body(block) {
  if (block.type === "image" || block.type === "audio") return media(block);
  return element("pre", {}, longText(blockText(block)));
}

/** @param {Json} block */
function media({ type, mimeType, data }) {
  const src = `data:${mimeType.replace(/[^\w/+.-]/g, "")};base64,${data}`;
  const onerror = (/** @type {{target: Element}} */ { target }) =>
    target.replaceWith(element("p", { class: "bad" }, `The browser cannot decode this ${mimeType}.`));
  return type === "image"
    ? element("img", { src, alt: mimeType, onerror })
    : element("audio", { src, controls: true, onerror });
}

/** @param {Json} block */
function blockText(block) {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[link to ${block.uri}: ${block.name}]`;
  if (block.type === "resource") return `[resource ${block.resource.uri}]\n${block.resource.text ?? "(binary)"}`;
  return `[${block.type}: ${block.mimeType}]`;
}

/**
 * What a text-only model would get: `content` alone, less the blocks that are meant only for the user.
 * @param {Json[]} blocks
 */
export function modelText(blocks) {
  const isForModel = (/** @type {Json} */ { annotations }) =>
    !Array.isArray(annotations?.audience) || annotations.audience.includes("assistant");
  return blocks.filter(isForModel).map(blockText).join("\n");
}
