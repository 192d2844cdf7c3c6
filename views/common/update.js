// Redraws part of a page in place, so that open sections, scroll, focus, selection and typed text stay as they are.
import { element, listening } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * Like `replaceChildren` with newly built children, but changes only what differs.
 * - Siblings are paired by tag and `data-key`, and then in order. Give a key to whatever can come, go or move.
 * - An element whose `data-version` has not changed is left alone, with all that is in it. Give one to whatever
 *   changes itself, such as a `jsonView` or a `copyButton`.
 * - Any other element with a listener is replaced, since its listener may hold old data. It keeps the focus.
 * - `open` only says how a `<details>` starts.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function update(parent, ...children) {
  updateChildren(parent, element("div", {}, ...children));
}

/**
 * @param {Element} parent
 * @param {Element} model
 */
function updateChildren(parent, model) {
  let focused = document.activeElement;
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!spare.get(identity(node))?.push(node)) spare.set(identity(node), [node]);
  }
  const wanted = [...model.childNodes].map((fresh) => {
    const old = spare.get(identity(fresh))?.pop();
    if (!old) return fresh;
    if (updateNode(old, fresh)) return old;
    const [before, after] = /** @type {Element[]} */ ([old, fresh]);
    if (before.matches("details")) after.toggleAttribute("open", before.hasAttribute("open"));
    if (before === focused) focused = after;
    else if (before.contains(focused)) focused = after.querySelector("summary");
    return fresh;
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  // A node that was moved or replaced has lost the focus.
  if (focused instanceof HTMLElement && document.activeElement === document.body)
    focused.focus({ preventScroll: true });
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/**
 * Makes `old` like `fresh`, or returns false if it must be replaced.
 * @param {Node} old
 * @param {Node} fresh
 */
function updateNode(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return true;
  }
  const version = fresh.getAttribute("data-version");
  if (version !== null && version === old.getAttribute("data-version")) return true;
  if (listening.has(old) || listening.has(fresh)) return false;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
  return true;
}
