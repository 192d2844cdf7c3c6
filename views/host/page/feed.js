import { clock } from "../../common/clock.js";
import { byId, element } from "../../common/dom.js";
import { count } from "../../common/json-text.js";
import { LIMITS } from "../limits.js";

/**
 * @typedef {object} Entry
 * @property {(time: HTMLElement) => HTMLElement} draw
 * @property {string[]} texts what the filter searches
 * @property {boolean} [failed]
 * @property {Date} [time] by default, now
 */

const DRAW_MILLISECONDS = 100;
const NEAR_END_PIXELS = 8;

/** A bounded list that grows at its end. It follows the newest entry until the reader scrolls away, and has a filter. */
export class Feed {
  onFilter = () => {};
  /** @type {Entry[]} */
  #waiting = [];
  /** @type {Map<HTMLElement, Entry>} oldest first */
  #rows = new Map();
  #total = 0;
  #timer = 0;
  #following = true;
  #followedTo = 0;
  #summary = element("span", { class: "muted" });
  #latest = element(
    "button",
    { type: "button", class: "quiet push", hidden: true, onclick: () => this.#follow(true) },
    "Go to the latest",
  );

  /**
   * @param {string} id of the list; its tab has a counter `<id>-count`
   * @param {{failures?: string}} [options] `failures` labels a switch that hides the other entries
   */
  constructor(id, { failures } = {}) {
    this.list = byId(id);
    this.counter = byId(`${id}-count`);
    const oninput = () => {
      this.applyFilter();
      this.onFilter();
    };
    const search = { type: "search", placeholder: "Filter", "aria-label": "Filter", "data-testid": `${id}-filter` };
    this.filter = element("input", { ...search, oninput });
    this.onlyFailures = element("input", { type: "checkbox", "data-testid": `${id}-failures`, oninput });
    const toggle = failures && element("label", { class: "choice" }, this.onlyFailures, failures);
    this.list.before(element("div", { class: "row feed-tools" }, this.filter, toggle));
    this.list.after(
      element("div", { class: "row feed-end", "data-testid": `${id}-summary` }, this.#summary, this.#latest),
    );
    this.list.addEventListener("scroll", () => this.#onScroll());
    // Whoever opens an entry wants to read it.
    this.list.addEventListener("toggle", ({ target }) => isOpen(target) && this.#follow(false), { capture: true });
    new ResizeObserver(() => this.#follow(this.#following)).observe(this.list);
  }

  /**
   * Entries are drawn in batches, so that a flood costs no more than the entries that stay.
   * @param {Entry} entry
   */
  add(entry) {
    this.#total++;
    this.#timer ||= setTimeout(() => this.#drawWaiting(), DRAW_MILLISECONDS);
    const waiting = this.#waiting.push({ time: new Date(), ...entry });
    if (waiting > 2 * LIMITS.logEntries) this.#waiting = this.#waiting.slice(-LIMITS.logEntries);
  }

  /** @param {number} entries how many were dropped before they got here */
  countDropped(entries) {
    this.#total += entries;
  }

  clear() {
    this.#waiting = [];
    this.#total = 0;
    this.#rows.clear();
    this.list.replaceChildren();
    this.#following = true;
    this.#summarize();
  }

  applyFilter() {
    const matches = this.#matcher();
    for (const [row, entry] of this.#rows) row.hidden = !matches(entry);
    this.#summarize();
  }

  #drawWaiting() {
    this.#timer = 0;
    const matches = this.#matcher();
    for (const entry of this.#waiting.splice(0).slice(-LIMITS.logEntries)) {
      const row = entry.draw(element("span", { class: "time mono muted" }, preciseClock(entry.time)));
      row.hidden = !matches(entry);
      row.toggleAttribute("data-failed", Boolean(entry.failed));
      this.#rows.set(this.list.appendChild(row), entry);
    }
    for (const row of this.#rows.keys()) {
      if (this.#rows.size <= LIMITS.logEntries) break;
      if (isOpen(row)) continue;
      this.#rows.delete(row);
      row.remove();
    }
    this.#summarize();
  }

  /** @returns {(entry: Entry) => boolean} */
  #matcher() {
    const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    return ({ texts, failed }) =>
      (failed || !this.onlyFailures.checked) &&
      words.every((word) => texts.some((text) => text.toLowerCase().includes(word)));
  }

  #summarize() {
    const { size } = this.#rows;
    const shown = [...this.#rows.keys()].filter((row) => !row.hidden).length;
    const dropped = this.#total - size - this.#waiting.length;
    this.#summary.textContent = [
      shown < size && `The filter shows ${shown} of ${size}.`,
      dropped > 0 && `Dropped ${count(dropped, "older item")}: this list keeps ${LIMITS.logEntries}.`,
    ]
      .filter(Boolean)
      .join(" ");
    this.counter.textContent = dropped > 0 ? `last ${size} of ${this.#total}` : String(size || "");
    this.#follow(this.#following);
  }

  /** @param {boolean} following */
  #follow(following) {
    this.#following = following;
    this.#latest.hidden = following;
    if (!following) return;
    this.list.scrollTop = this.list.scrollHeight;
    this.#followedTo = this.list.scrollTop;
  }

  #onScroll() {
    const { scrollHeight, scrollTop, clientHeight } = this.list;
    if (!clientHeight || (this.#following && scrollTop === this.#followedTo)) return;
    this.#following = scrollHeight - scrollTop - clientHeight <= NEAR_END_PIXELS;
    this.#latest.hidden = this.#following;
  }
}

function preciseClock(date = new Date()) {
  return `${clock(date)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}

/** @param {unknown} row */
function isOpen(row) {
  return row instanceof HTMLDetailsElement && row.open;
}
