// The Server output panel: what a server on stdio prints for people.
import { element } from "../../common/dom.js";
import { Feed } from "./feed.js";

/** @typedef {{source: "stderr" | "stdout" | "relay", text: string, time: number}} Line */

const CLASSES = { stderr: "", stdout: "warn", relay: "muted" };
const LAST_LINES = 6;
const feed = new Feed("output");
/** @type {string[]} */
let last = [];
let seen = 0;

export const linesSeen = () => seen;

/** @param {{lines: Line[], total: number}} output the last lines of `total` */
export function showOutput({ lines, total }) {
  const fresh = total > seen ? lines.slice(seen - total) : [];
  feed.countDropped(Math.max(total - seen - fresh.length, 0));
  seen = Math.max(seen, total);
  for (const { source, text, time } of fresh) {
    const draw = (/** @type {HTMLElement} */ clock) => element("pre", { class: CLASSES[source] }, clock, " ", text);
    feed.add({ draw, texts: [text], time: new Date(time) });
    last = source === "relay" ? [] : [...last, text].slice(-LAST_LINES);
  }
}

/** A sentence about the running process. */
export function lastOutput() {
  return last.length ? `It last printed:\n${last.join("\n")}` : "It has printed nothing.";
}
