// What holds on every tab: a restart, a forgotten run, and the variants that are in force.
import { clock } from "../common/clock.js";
import { element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { ofRun, send } from "./api.js";
import { variantLinks } from "./parts.js";
import { currentRun, server } from "./server.js";

/** @typedef {import("../common/dom.js").Child} Child */

/**
 * @param {string} key
 * @param {string} tone
 * @param {(Child | Child[])[]} words
 */
export function notice(key, tone, ...words) {
  return element("div", { class: `banner ${tone} row`, role: "status", "data-key": key }, ...words);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick must not change while its notice is on show
 */
export function action(label, onclick) {
  return element("button", { type: "button", class: "push", "data-version": label, onclick }, label);
}

/**
 * @param {number} noticed when the page first heard from the new server
 * @param {() => void} dismiss
 */
export function restartNotice(noticed, dismiss) {
  const words = `The server restarted (seen at ${clock(noticed)}). Its journal and pins from before then are gone.`;
  return notice("restart", "info", words, action("Dismiss", dismiss));
}

export function forgottenNotice() {
  const run = currentRun();
  if (!run?.forgotten) return null;
  const why = "because newer runs exceeded the limit (DEBUG_SERVER_MAX_RUNS). Its entries from before then are gone.";
  return notice("forgotten", "warn", `The server forgot the run “${run.name}”, ${why}`);
}

/** @param {() => void} refresh */
export function variantNotices(refresh) {
  const words = "is active on /mcp on purpose: the server was started with --variant.";
  const fixed = server.variant ? [notice("variant", "warn", variantLinks(server.variant), words)] : [];
  const runs = (server.runs ?? []).toSorted((one, other) => one.name.localeCompare(other.name));
  const pins = runs.flatMap(({ name, pin }) => {
    if (!pin) return [];
    const left = count(Math.ceil(pin.secondsLeft / 60), "more minute");
    // A reset that fails leaves the notice, and the next poll says why.
    const reset = action("Reset", () => send(ofRun(name, "pin"), "DELETE").then(refresh, refresh));
    const where = `is pinned on /mcp of the run “${name}”, for up to ${left}.`;
    return notice(`pin ${name}`, "warn", variantLinks(pin.variant), where, reset);
  });
  return [...fixed, ...pins];
}
