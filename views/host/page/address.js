// Keeps the page's state in the tab's history, for reload and Back, and in the address, for a link.
// The address never gets a credential. The history entry has everything, and stays in the browser.
import { byId } from "../../common/dom.js";
import { pause } from "../../common/pause.js";
import { askOwnServer } from "../api.js";
import { isSecret, propertiesOf, unwrapped } from "../form/shape.js";
import { parseArguments } from "../form/template.js";
import { LIMITS } from "../limits.js";
import { asProblem } from "../problem.js";
import { inputSchema } from "./form.js";
import { endpointPath, options } from "./options.js";

/** @typedef {Record<string, string | null>} State */

const PARAMETERS = ["endpoint", "era", "tool", "editor", "panel", "theme"];
// Browsers refuse to rewrite the history too often, so after a burst the writes are spaced out.
const PACE = { freeWrites: 40, windowMilliseconds: 30_000, laterMilliseconds: 750 };
const TYPING_MILLISECONDS = 200;

let state = read();
let query = new URLSearchParams(location.search);
let [timer, recentWrites] = [0, 0];
let sharing = new AbortController();

/** @returns {State} */
function read() {
  const given = new URLSearchParams(location.search);
  return {
    ...Object.fromEntries([...PARAMETERS, "arguments"].map((name) => [name, given.get(name)])),
    ...history.state,
  };
}

/**
 * Calls `restore` now, and after each Back and Forward.
 * @param {(state: State) => void} restore
 */
export function followHistory(restore) {
  if (options.needsClick) {
    // Once this page has written its address, a reload counts as our own link, and would be trusted.
    forgetAction();
    remember({ needsClick: "1" });
  }
  restore(state);
  window.addEventListener("popstate", () => {
    [state, query] = [{ ...read(), isKept: "1" }, new URLSearchParams(location.search)];
    restore(state);
    shareArguments();
  });
}

/**
 * For how the page looks.
 * @param {State} changes
 */
export function remember(changes) {
  Object.assign(state, changes);
  for (const name of PARAMETERS.filter((each) => each in changes)) {
    const value = name === "endpoint" ? pathOrNull(changes[name]) : changes[name];
    if (value) query.set(name, value);
    else if (name !== "endpoint") query.delete(name);
  }
  writeSoon();
}

/**
 * For what Call would send. Back returns to each form that was called, or left for another tool.
 * @param {State} changes
 */
export function rememberForm(changes) {
  if (options.unattended) return;
  const changesTool = "tool" in changes && state.tool !== null && changes.tool !== state.tool;
  if (state.isKept || (changesTool && state.arguments !== null)) {
    write();
    history.pushState(state, "");
  }
  // A reload must not call what nobody has asked to call.
  forgetAction();
  if (changesTool) query.delete("arguments");
  remember({ ...changes, isKept: null });
  shareArguments();
}

/** The form as it is now stays in the history. */
export function keepEntry() {
  remember({ isKept: "1", needsClick: null });
}

/** Puts the arguments in the address, without those that hold a credential, and says what it left out. */
export async function shareArguments() {
  if (options.unattended) return;
  sharing.abort();
  sharing = new AbortController();
  const { signal } = sharing;
  let [text, remark] = ["", ""];
  try {
    if (state.arguments !== null) [text, remark] = await shareable(state.arguments, signal);
  } catch (thrown) {
    remark = `the arguments, since ${asProblem(thrown).message}`;
  }
  if (signal.aborted) return;
  byId("address-note").textContent = remark && `The address leaves out ${remark}. Reload and Back keep everything.`;
  if (text) query.set("arguments", text);
  else query.delete("arguments");
  if (remark || (state.arguments !== null && !text)) query.delete("call");
  writeSoon();
}

/**
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<[string, string]>} the arguments for the address, and what they lack
 */
async function shareable(text, signal) {
  let value;
  try {
    value = parseArguments(text);
  } catch {
    return ["", ""];
  }
  const size = new URLSearchParams({ arguments: JSON.stringify(value) }).toString().length;
  if (size > LIMITS.addressCharacters) return ["", "the arguments, which are too long for it"];
  await pause(TYPING_MILLISECONDS, signal);
  const { names } = await askOwnServer("credentials", value, { signal });
  const schema = inputSchema();
  const secrets = propertiesOf(schema).filter((property) => isSecret(unwrapped(schema, property.schema)));
  const hidden = Object.keys(value).filter(
    (name) => names.includes(name) || secrets.some((each) => each.name === name),
  );
  const kept = Object.fromEntries(Object.entries(value).filter(([name]) => !hidden.includes(name)));
  return [JSON.stringify(kept), hidden.length ? `${hidden.join(", ")}, which may contain a credential` : ""];
}

function forgetAction() {
  query.delete("call");
  query.delete("view");
}

/** @param {string | null} typed */
function pathOrNull(typed) {
  try {
    return endpointPath(typed ?? "");
  } catch {
    return null;
  }
}

function writeSoon() {
  if (options.unattended) return;
  if (recentWrites < PACE.freeWrites) write();
  else timer ||= setTimeout(write, PACE.laterMilliseconds);
}

function write() {
  clearTimeout(timer);
  timer = 0;
  recentWrites++;
  setTimeout(() => recentWrites--, PACE.windowMilliseconds);
  history.replaceState(state, "", `?${String(query).replaceAll("%2F", "/")}`);
}
