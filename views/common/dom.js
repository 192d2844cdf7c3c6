/** @typedef {Node | string | number | false | null | undefined} Child */

/** @type {WeakSet<Node>} the elements that `element` gave a listener */
export const listening = new WeakSet();

/**
 * Builds an element. Strings become text nodes, so nothing that a host or a server wrote is ever parsed as HTML.
 * A function under `on<event>` is a listener; `true` sets an empty attribute; `false`, null and undefined set none.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} [attributes]
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name.slice(2), value);
      listening.add(node);
    } else if (isPresent(value)) node.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (isPresent(child)) node.append(child instanceof Node ? child : String(child));
  }
  return node;
}

/** @param {string} text */
export const badge = (text, tone = "") => element("span", { class: `badge ${tone}` }, text);

/** @param {unknown} value */
function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const node = document.getElementById(id);
  if (!node) throw new Error(`The page has no element #${id}`);
  return node;
}

/**
 * What the server put into this page.
 * @returns {any}
 */
export function readConfig() {
  return JSON.parse(byId("config").textContent ?? "{}");
}
