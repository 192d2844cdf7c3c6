// Shows any value as a tree of text nodes. Only what is on show is built, so the cost does not grow with the value.
import { element } from "./dom.js";
import { brief, characters, count, describeNonJson, isObject } from "./json-text.js";

const PAGE = 50;
const ROWS_OPEN_AT_FIRST = 80;
const LONGEST_STEP = 100_000;

/**
 * @param {unknown} value
 * @param {{open?: number}} [options] `open` is how many levels start unfolded.
 */
export function jsonView(value, { open = 2 } = {}) {
  const budget = { rows: ROWS_OPEN_AT_FIRST };
  const bare = open > 0 && isBranch(value) && size(value) > 0;
  const content = bare ? children(value, [value], open - 1, budget) : row(null, value, [], 0, budget);
  return element("div", { class: "json mono" }, content);
}

/**
 * The start and the end of a long text, with a button between them that shows more.
 * @param {string} text
 */
export function longText(text, head = 600) {
  if (text.length <= head * 2) return element("span", {}, text);
  // Never cut between the halves of a surrogate pair.
  const whole = (/** @type {number} */ at) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at);
  const end = whole(text.length - Math.ceil(head / 3));
  let shown = 0;
  const more = element("button", { type: "button", class: "quiet", onclick: () => reveal(shown * 4) });
  const node = element("span", {}, more, text.slice(end));
  /** @param {number} step */
  function reveal(step) {
    const next = whole(Math.min(end, shown + Math.min(step, LONGEST_STEP)));
    more.before(text.slice(shown, next));
    shown = next;
    more.textContent = `… ${count(characters(text.slice(shown, end)), "more character")} …`;
    if (shown === end) more.remove();
  }
  reveal(head);
  return node;
}

/**
 * The first items of a list, and a button that adds the next ones.
 * @param {number} length
 * @param {(index: number) => Node} render
 */
export function paged(length, render, page = PAGE) {
  const more = element("button", { type: "button", class: "quiet", onclick: addPage });
  const list = element("div", {}, more);
  let shown = 0;
  function addPage() {
    for (const end = Math.min(length, shown + page); shown < end; shown++) more.before(render(shown));
    more.textContent = `Show more (${(length - shown).toLocaleString("en-US")} left)`;
    if (shown === length) more.remove();
  }
  addPage();
  return list;
}

/** @param {unknown} value */
const isBranch = (value) => Array.isArray(value) || isObject(value);

/** @param {any} branch */
const size = (branch) => (Array.isArray(branch) ? branch : Object.keys(branch)).length;

/**
 * @param {any} branch
 * @param {unknown[]} ancestors
 * @param {number} open
 * @param {{rows: number}} budget
 * @returns {HTMLElement}
 */
function children(branch, ancestors, open, budget) {
  const keys = Array.isArray(branch) ? null : Object.keys(branch);
  const { length } = keys ?? branch;
  budget.rows -= Math.min(length, PAGE);
  return paged(length, (index) => {
    const key = keys ? keys[index] : index;
    return row(key, branch[key], ancestors, open, budget);
  });
}

/**
 * @param {string | number | null} key
 * @param {any} value
 * @param {unknown[]} ancestors
 * @param {number} open
 * @param {{rows: number}} budget
 */
function row(key, value, ancestors, open, budget) {
  const label = key !== null && element("span", { class: "json-key" }, `${brief(key)}: `);
  const odd = ancestors.includes(value) ? "<cycle>" : describeNonJson(value);
  const length = !odd && isBranch(value) && size(value);
  if (!length) return element("div", {}, label, leaf(value, odd));

  const preview = element("span", { class: "json-preview" }, ` ${brief(value, 60)}`);
  const summary = element("summary", {}, label, count(length, Array.isArray(value) ? "item" : "key"), preview);
  const node = element("details", { open: open > 0 && budget.rows > 0, ontoggle: fill }, summary);
  function fill() {
    if (!node.open || node.children.length > 1) return;
    node.append(element("div", { class: "json-children" }, children(value, [...ancestors, value], open - 1, budget)));
  }
  fill();
  return node;
}

/**
 * @param {unknown} value
 * @param {string | undefined} odd
 */
function leaf(value, odd) {
  if (odd) return element("span", { class: "warn" }, brief(odd));
  if (typeof value === "string") return element("span", { class: "json-string" }, '"', longText(value, 240), '"');
  return element("span", { class: "json-literal" }, brief(value));
}
