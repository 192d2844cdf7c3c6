// What is on show is kept in the address's fragment, so that it can be linked to, and reload and Back restore it.

import { readConfig } from "../common/dom.js";

/** True in front of another server: in `proxy` and `replay`. */
export const IS_RELAY = readConfig().isRelay === true;
export const DEFAULT_RUN = "default";
const TABS = /** @type {const} */ (["catalogue", "traffic", "calls", "verdicts", "server"]);
const OF_ONE_RUN = /** @type {const} */ (["entry", "instance", "from", "rows", "paused", "calls", "client"]);
const OF_ANY_RUN = /** @type {const} */ ([
  "variant",
  "era",
  "search",
  "family",
  "legality",
  "filter",
  "kind",
  "verdict",
]);

/**
 * @typedef {typeof OF_ONE_RUN[number] | typeof OF_ANY_RUN[number]} Part
 * @typedef {Record<Part, string> & {tab: typeof TABS[number], run: string}} Place
 * @typedef {Partial<Record<keyof Place, string | number>>} Changes
 */

/** @returns {Place} a part that is not set is empty */
export function place() {
  const given = new URLSearchParams(location.hash.slice(1));
  const parts = Object.fromEntries([...OF_ANY_RUN, ...OF_ONE_RUN].map((name) => [name, given.get(name) ?? ""]));
  const named = TABS.find((each) => each === given.get("tab") && (IS_RELAY || each !== "server"));
  const tab = named ?? (IS_RELAY ? "traffic" : "catalogue");
  return /** @type {Place} */ ({ tab, run: given.get("run") || DEFAULT_RUN, ...parts });
}

/**
 * A link to this place with some parts changed. Each tab keeps its own state while another is on show.
 * @param {Changes} changes
 */
export function linkTo(changes, here = place()) {
  const isOtherRun = changes.run !== undefined && changes.run !== here.run;
  const forgotten = isOtherRun ? Object.fromEntries(OF_ONE_RUN.map((name) => [name, ""])) : {};
  const parts = Object.entries({ ...here, ...forgotten, ...changes }).filter(
    ([name, value]) => value && !(name === "run" && value === DEFAULT_RUN),
  );
  return `#${new URLSearchParams(parts.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Changes the place without a new step in the history.
 * @param {Changes} changes
 */
export function adjust(changes) {
  history.replaceState(null, "", linkTo(changes));
  dispatchEvent(new Event("hashchange"));
}

/**
 * Keeps a field and a part of the address equal.
 * @param {HTMLElement} control
 * @param {Part} part
 */
export function bind(control, part) {
  const field = /** @type {HTMLInputElement} */ (control);
  const show = () => {
    if (field.value !== place()[part]) field.value = place()[part];
  };
  field.addEventListener("input", () => adjust({ [part]: field.value }));
  addEventListener("hashchange", show);
  show();
}

/**
 * An MCP path, recorded under the run on show. The name comes from a link, and must be safe in a shell.
 * @param {string} path
 */
export function inRun(path) {
  const { run } = place();
  const name = encodeURIComponent(run).replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return run === DEFAULT_RUN ? path : `/run/${name}${path}`;
}
