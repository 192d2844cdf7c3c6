import { byId } from "../../common/dom.js";
import { LIMITS } from "../limits.js";

/** @import { Incident } from "../view/trouble.js" */

/** @type {Record<string, string>} */
const TONES = {
  connected: "good",
  result: "good",
  ready: "good",
  connecting: "info",
  running: "info",
  reading: "info",
  loading: "info",
  closing: "info",
  "tool-error": "warn",
  cancelled: "warn",
  "needs-click": "warn",
  failed: "bad",
  refused: "bad",
  stalled: "bad",
  unreachable: "bad",
};
const OPEN = ["reading", "loading", "stalled", "ready"];
const BUSY = ["connecting", "running", "reading", "loading", "closing"];

/**
 * What drivers read, as `window.referenceHost`, beyond the `data-` attributes of the root.
 * @type {{result: unknown, model: string | null, errors: Record<string, string>, notices: string[],
 *   scriptErrors: unknown[], cspViolations: unknown[], incidents: Incident[]}}
 */
export const observed = {
  result: null,
  model: null,
  errors: {},
  notices: [],
  scriptErrors: [],
  cspViolations: [],
  incidents: [],
};
Object.assign(window, { referenceHost: observed });

/**
 * Sets `data-` attributes of the root, and the badges that show them.
 * @param {Record<string, string>} changes
 */
export function setStatus(changes) {
  const { dataset } = document.documentElement;
  Object.assign(dataset, changes);
  for (const [area, status] of Object.entries(changes)) {
    const badge = document.getElementById(`${area}-status`);
    if (!badge) continue;
    badge.textContent = status.replace("-", " ");
    badge.className = `badge ${TONES[status] ?? ""}`;
    if (TONES[status] === "bad" || status === "closed") continue;
    delete observed.errors[area];
    byId(`${area}-problem`).replaceChildren();
  }
  // After a failure, Call connects again.
  const mayCall = dataset.connection === "connected" || (dataset.connection === "failed" && byId("tool").textContent);
  byId("call").toggleAttribute("disabled", !mayCall || dataset.call === "running");
  byId("cancel").toggleAttribute("disabled", dataset.call !== "running");
  byId("teardown").toggleAttribute("disabled", !OPEN.includes(dataset.view ?? ""));
  dataset.error = Object.values(observed.errors).join(" ");
  dataset.settled = String(![dataset.connection, dataset.call, dataset.view].some((each) => BUSY.includes(each ?? "")));
}

/**
 * Adds a new item to a bounded list, and says whether it did.
 * @param {"scriptErrors" | "cspViolations"} list
 * @param {any} item
 */
export function record(list, item) {
  const items = observed[list];
  const text = JSON.stringify(item);
  if (items.length >= LIMITS.notices || items.some((each) => JSON.stringify(each) === text)) return false;
  items.push(item);
  return true;
}
