// Small pieces that several tabs use.
import { copyButton } from "../common/clipboard.js";
import { element } from "../common/dom.js";
import { endpointUrl, inRun, linkTo } from "./place.js";

/** @typedef {import("../common/dom.js").Child} Child */

/** @param {[string, Child | Child[]][]} pairs those with no value are left out */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element(
    "dl",
    { class: "facts" },
    known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

/**
 * @param {string} text
 * @param {string} label
 */
export function copyable(text, label) {
  return element(
    "div",
    { class: "copyable" },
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
    element("a", { href: linkTo({ tab: "catalogue", variant }), class: "badge info" }, variant),
  );
}

/**
 * @param {number} seq
 * @param {Child} [label]
 */
export function entryLink(seq, label = `#${seq}`) {
  return element("a", { href: linkTo({ tab: "traffic", entry: seq }) }, label);
}

export function backLink() {
  return element("a", { href: linkTo({}), class: "back" }, "← Back to the list");
}

/** @param {unknown} error */
export function failure(error) {
  return element("p", { class: "banner bad", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/**
 * Sets a select's options, and leaves it alone if they are the same, since a change would close it.
 * @param {HTMLSelectElement} select
 * @param {string[][]} options each a value and, if it differs, a label
 */
export function setOptions(select, options, value = select.value) {
  const key = JSON.stringify(options);
  if (select.dataset.options !== key) {
    select.dataset.options = key;
    select.replaceChildren(...options.map(([value, label]) => element("option", { value }, label ?? value)));
  }
  if (select.value !== value) select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}
