// Applies JSON Schemas with the validator of debug-server, which also serves `check`.
import { askOwnServer } from "./api.js";
import { warn } from "./page/notices.js";
import { asProblem } from "./problem.js";

/** @typedef {{path: (string | number)[], message: string, text: string}} Mismatch `text` also says where */

/**
 * The ways in which `value` breaks `schema`, or else why that is not known.
 * @param {unknown} schema
 * @param {unknown} value
 * @param {{formats?: boolean, signal?: AbortSignal}} options
 * @returns {Promise<{mismatches: Mismatch[], whyUnchecked?: string}>}
 */
export async function validate(schema, value, { formats = false, signal }) {
  try {
    return { mismatches: (await askOwnServer("validate", { schema, value, formats }, { signal })).mismatches };
  } catch (thrown) {
    signal?.throwIfAborted();
    return { mismatches: [], whyUnchecked: asProblem(thrown).message };
  }
}

/**
 * The main way in which `value` breaks `schema`, if any. A schema that cannot be applied gives a notice.
 * @param {unknown} schema
 * @param {unknown} value
 * @param {AbortSignal} [signal]
 */
export async function schemaFault(schema, value, signal) {
  const { mismatches, whyUnchecked } = await validate(schema, value, { signal });
  if (whyUnchecked) warnUnchecked(whyUnchecked);
  return mismatches[0]?.text;
}

/** @param {string} reason */
export function warnUnchecked(reason) {
  warn(`A schema was not applied: ${reason}.`, "This host passes the data on unchecked. It may or may not fit.");
}
