// What a view saves with ui/set-view-state. It goes to neither the server nor the model.
import { isObject } from "../../common/json-text.js";
import { INVALID_PARAMS } from "../../common/spec.js";
import { LIMITS } from "../limits.js";
import { Refusal } from "../problem.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */
/** @import { View } from "./view.js" */

const SLOT = "view-state";

/**
 * A reload makes the same call again, which stands for the same instance of the view.
 * @param {View} view
 */
const instanceOf = ({ resource, call }) => JSON.stringify([resource.uri, call.toolInfo?.tool.name, call.args]);

/**
 * @param {View} view
 * @returns {Json | null}
 */
export function savedState(view) {
  const [instance, state] = JSON.parse(sessionStorage.getItem(SLOT) ?? "[]");
  return instance === instanceOf(view) ? state : null;
}

/**
 * @param {View} view
 * @param {Json} params
 */
export function saveState(view, { state }) {
  if (state !== null && !isObject(state)) {
    throw new Refusal(INVALID_PARAMS, `Its state is ${quote(state)}, not an object or null.`);
  }
  const bytes = new TextEncoder().encode(JSON.stringify(state)).length;
  if (bytes > LIMITS.viewStateBytes) {
    const advice = "Keep it within hostCapabilities.viewState.maxBytes.";
    throw new Refusal(
      INVALID_PARAMS,
      `Its state is ${bytes} bytes, and the limit is ${LIMITS.viewStateBytes}.`,
      advice,
    );
  }
  if (!forgotten.has(view)) sessionStorage.setItem(SLOT, JSON.stringify([instanceOf(view), state]));
  return {};
}

/** @type {WeakSet<View>} Views that may still save as they are torn down. */
const forgotten = new WeakSet();

/**
 * Before a new call, which gets a new instance whatever its arguments.
 * @param {View | undefined} view
 */
export function forgetState(view) {
  if (view) forgotten.add(view);
  sessionStorage.removeItem(SLOT);
}
