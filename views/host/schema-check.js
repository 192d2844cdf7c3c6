import { readConfig } from "../common/dom.js";
import { pause } from "../common/pause.js";
import { LIMITS } from "./limits.js";
import { warn } from "./page/notices.js";

/** @import { Outcome } from "./schema.js" */

const WORKER_URL = URL.createObjectURL(new Blob([readConfig().schemaWorker], { type: "text/javascript" }));

/**
 * The first way in which `value` breaks `schema`, if any. A schema that cannot be applied gives a warning.
 * A `pattern` can run without end, and only a worker can be stopped.
 * @param {unknown} schema
 * @param {unknown} value
 * @param {AbortSignal} [signal]
 */
export async function schemaFault(schema, value, signal) {
  const worker = new Worker(WORKER_URL);
  /** @type {Outcome} */
  const { fault, whyUnusable } = await new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve({ whyUnusable: "the browser did not run this host's worker" });
    worker.postMessage([schema, value]);
    const tooSlow = `it takes over ${LIMITS.schemaSeconds} s, as a pattern that backtracks can`;
    void pause(LIMITS.schemaSeconds * 1000, signal).then(() => resolve({ whyUnusable: tooSlow }));
  }).finally(() => worker.terminate());
  signal?.throwIfAborted();
  if (whyUnusable) {
    warn(
      `A schema was not applied: ${whyUnusable}.`,
      "This host checks JSON Schema 2020-12 and draft-07, within bounds.",
    );
  }
  return fault;
}
