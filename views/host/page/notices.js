import { clock } from "../../common/clock.js";
import { byId, element } from "../../common/dom.js";
import { LIMITS } from "../limits.js";
import { asProblem } from "../problem.js";
import { logNote } from "./log.js";
import { observed, setStatus } from "./status.js";

const OVERFLOW = "The log has the other notices.";
let aboutConnection = 0;

/**
 * @param {string} tone
 * @param {string} message
 * @param {string} advice
 */
export function banner(tone, message, advice) {
  return element(
    "div",
    { class: `banner ${tone}` },
    element("p", {}, message),
    advice !== "" && element("p", { class: "muted" }, advice),
  );
}

/**
 * Notes something that the host worked around. Each message shows once.
 * @param {string} message
 * @param {string} [advice] what a correct host does
 * @param {string} [kind] a lasting name for a view's fault, which `check --browser` reads from `data-kind`
 */
export function warn(message, advice = "", kind = "") {
  if (observed.notices.includes(message)) return;
  const isFirstOfKind = kind !== "" && !byId("notices").querySelector(`[data-kind="${kind}"]`);
  if (observed.notices.length < LIMITS.notices || isFirstOfKind) return show(message, advice, kind);
  logNote(message);
  if (!observed.notices.includes(OVERFLOW)) show(OVERFLOW, "", "");
}

/**
 * @param {string} message
 * @param {string} advice
 * @param {string} kind
 */
function show(message, advice, kind) {
  observed.notices.push(message);
  const notice = byId("notices").appendChild(banner("warn", message, advice));
  notice.dataset.time = clock();
  if (kind) notice.dataset.kind = kind;
}

/**
 * Shows what stopped the connection, the call or the view.
 * @param {"connection" | "call" | "view"} area
 * @param {string} status
 * @param {unknown} thrown
 */
export function fail(area, status, thrown) {
  const { message, advice } = asProblem(thrown);
  observed.errors[area] = message;
  logNote(message, true);
  byId(`${area}-problem`).replaceChildren(banner("bad", message, advice));
  setStatus({ [area]: status });
}

/** The notices so far are about the connection, and outlast each call. */
export function keepNotices() {
  aboutConnection = observed.notices.length;
}

export function clearNotices(keep = aboutConnection) {
  aboutConnection = keep;
  observed.notices.splice(keep);
  for (const notice of [...byId("notices").children].slice(keep)) notice.remove();
}
