// What the server last said, which stays on show while it does not answer.
import { ApiError } from "./api.js";
import { inRun, place } from "./place.js";

/**
 * @typedef {{name: string, entries: number, dropped: number, forgotten: boolean, revision: number, instance: string,
 *   pin: {variant: string, secondsLeft: number} | null}} Run
 */

const MOST_KEPT = 20;

export const server = {
  version: "",
  /** Changes at each start. */
  instance: "",
  publicUrl: /** @type {string | null} */ (null),
  /** The value of `--variant`. */
  variant: /** @type {string | null} */ (null),
  relay: /** @type {{instance: string, target: string, keyPath: string, stdio: boolean} | null} */ (null),
  runs: /** @type {Run[] | null} */ (null),
  /** How many answers have been kept, so that a tab is drawn again only after a change. */
  answers: 0,
};

export const currentRun = () => server.runs?.find((run) => run.name === place().run);

/** Names the run on show, which after a restart is another run. */
export const runKey = () => `${server.instance} ${place().run}`;

/** @param {Run} run */
export const versionOf = (run) => `${run.instance} ${run.revision} ${run.entries} ${run.dropped}`;

/**
 * The URL to give to a host.
 * @param {string} path
 */
export const endpointUrl = (path) =>
  (server.publicUrl ?? location.origin) + (server.relay?.keyPath ?? "") + inRun(path);

/**
 * The last answer about each of a few subjects.
 * @template Value
 */
export class Answers {
  /** @type {Map<string, {version: string, checked: number, value?: Value, refusal?: ApiError}>} */
  kept = new Map();
  /** @type {Map<string, Promise<void>>} */
  loading = new Map();

  /** @param {string} subject */
  get(subject) {
    return this.kept.get(subject);
  }

  /**
   * Asks, unless this version is kept. A failure that may pass is thrown, and the next call tries again.
   * @param {string} subject
   * @param {string} version
   * @param {(previous?: Value) => Promise<Value>} ask
   */
  async load(subject, version, ask) {
    // One at a time, so that an old answer never replaces a newer one.
    while (this.loading.has(subject)) await this.loading.get(subject);
    const old = this.kept.get(subject);
    if (old?.version === version) return void Object.assign(old, { checked: Date.now() });
    const loading = ask(old?.value)
      .then(
        (value) => ({ value }),
        (error) => {
          if (error instanceof ApiError && [400, 404].includes(error.status)) return { ...old, refusal: error };
          throw error;
        },
      )
      .then((answer) => {
        this.kept.delete(subject);
        this.kept.set(subject, { ...answer, version, checked: Date.now() });
        if (this.kept.size > MOST_KEPT) this.kept.delete([...this.kept.keys()][0]);
        server.answers++;
      })
      .finally(() => this.loading.delete(subject));
    this.loading.set(subject, loading);
    await loading;
  }
}
