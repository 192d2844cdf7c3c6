// The Console panel: what the view logged, and what went wrong in it.
import { badge, byId, element } from "../../common/dom.js";
import { count } from "../../common/json-text.js";
import { Feed } from "./feed.js";

/** @import { Incident } from "../view/trouble.js" */

const TONES = { error: "bad", warning: "warn", info: "" };
const feed = new Feed("console", { failures: "Errors only" });
let counts = { error: 0, warning: 0, info: 0 };

/** @param {Pick<Incident, "level" | "summary"> & Partial<Incident>} incident */
export function showInConsole({ level, summary, advice = "", excerpt = "", stack = "", line, column }) {
  const draw = (/** @type {HTMLElement} */ time) =>
    element(
      "div",
      { class: "stack", "data-level": level },
      element(
        "pre",
        { class: level === "info" ? "" : "prose" },
        time,
        " ",
        level !== "info" && [badge(level, TONES[level]), " "],
        summary,
      ),
      excerpt &&
        element("pre", { class: "excerpt" }, element("span", { class: "muted" }, `${line}:${column}  `), excerpt),
      stack && element("pre", { class: "muted" }, stack),
      advice && element("p", { class: "muted" }, advice),
    );
  feed.add({ draw, texts: [summary, excerpt, stack], failed: level === "error" });
  counts[level]++;
  if (level !== "info") showCounts();
}

export function clearConsole() {
  feed.clear();
  counts = { error: 0, warning: 0, info: 0 };
  showCounts();
}

/** "ready" says only that the handshake is done, so errors stand beside it. */
function showCounts() {
  const parts = [counts.error && count(counts.error, "error"), counts.warning && count(counts.warning, "warning")];
  const button = byId("view-errors");
  button.textContent = parts.filter(Boolean).join(", ");
  button.className = `badge ${counts.error ? "bad" : "warn"}`;
  document.documentElement.dataset.viewErrors = String(counts.error);
}
