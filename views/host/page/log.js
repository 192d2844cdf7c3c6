import { badge, byId, element } from "../../common/dom.js";
import { longText } from "../../common/json-view.js";
import { LIMITS } from "../limits.js";

/** @typedef {"host" | "server" | "view" | "sandbox"} Party */

const DRAW_MILLISECONDS = 100;
/** @type {(() => HTMLElement)[]} */
let waiting = [];
let total = 0;

/**
 * Records a message as the text that crossed.
 * @param {Party} from
 * @param {Party} to
 * @param {string} label
 * @param {string} text
 */
export function logMessage(from, to, label, text) {
  const { length } = text;
  // A slice alone would keep the whole of a large text in memory.
  const kept = length > LIMITS.logEntryCharacters ? structuredClone(text.slice(0, LIMITS.logEntryCharacters)) : text;
  const name = label.slice(0, 200);
  const time = clock();
  add(() => {
    const summary = element(
      "summary",
      {},
      time(),
      badge(`${from} → ${to}`, [from, to].includes("server") ? "info" : "good"),
      element("code", {}, name),
      element("span", { class: "muted push" }, length.toLocaleString("en")),
    );
    const entry = element("details", { "data-from": from, "data-to": to, "data-label": name }, summary);
    const cut =
      length > kept.length && element("p", { class: "muted" }, `The log keeps the first ${kept.length} characters.`);
    entry.addEventListener(
      "toggle",
      () => entry.append(element("div", {}, element("pre", {}, longText(kept, 4000)), cut)),
      {
        once: true,
      },
    );
    return entry;
  });
}

/** @param {string} note */
export function logNote(note) {
  const time = clock();
  const text = note.slice(0, LIMITS.policyCharacters);
  add(() => element("p", { class: "muted" }, time(), text));
}

function clock() {
  const seconds = (performance.now() / 1000).toFixed(2);
  return () => element("span", { class: "time mono muted" }, seconds);
}

/**
 * Entries are drawn in batches, so that a flood of messages costs no more than the entries that stay.
 * @param {() => HTMLElement} draw
 */
function add(draw) {
  total++;
  if (!waiting.length) setTimeout(drawWaiting, DRAW_MILLISECONDS);
  if (waiting.push(draw) > 2 * LIMITS.logEntries) waiting = waiting.slice(-LIMITS.logEntries);
}

function drawWaiting() {
  const log = byId("log");
  log.append(...waiting.map((draw) => draw()));
  waiting = [];
  while (log.childElementCount > LIMITS.logEntries) log.firstElementChild?.remove();
  byId("log-count").textContent = total > LIMITS.logEntries ? `last ${LIMITS.logEntries} of ${total}` : String(total);
}
