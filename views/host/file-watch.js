// The page's end of `preview --watch`.
import { clock } from "../common/clock.js";
import { byId } from "../common/dom.js";

/** @import { Json } from "./values.js" */

// So many changes, each during the call before or this soon after it, look like the server's own writing.
const LOOP = { changes: 5, milliseconds: 2500 };
const SKIPPED = "It keeps changing, so this change was skipped. If the server writes it, watch a narrower path.";

export class FileWatch {
  /** @type {number | undefined} */
  #changes;
  #busyAt = Number.NEGATIVE_INFINITY;
  #quickChanges = 0;

  /** The user has done something, so the next change is theirs. */
  reset() {
    this.#quickChanges = 0;
  }

  /**
   * Shows how the watch stands, and says whether to start again. To be called at each poll.
   * @param {Json} watch
   */
  needsRestart({ paths, changes, latest, failure }) {
    const { connection, call } = document.documentElement.dataset;
    const [now, line, watching] = [performance.now(), byId("watch"), `Watching ${paths.join(", ")}.`];
    const isChanged = changes > (this.#changes ?? changes);
    this.#changes = changes;
    if (connection === "connecting" || call === "running") this.#busyAt = now;
    if (failure || !line.textContent) line.textContent = failure || `${watching} A change repeats your last call.`;
    if (!isChanged) return false;
    this.#quickChanges = now - this.#busyAt < LOOP.milliseconds ? this.#quickChanges + 1 : 1;
    this.#busyAt = now;
    const isLoop = this.#quickChanges > LOOP.changes;
    line.textContent = `${watching} At ${clock()}, ${latest} changed. ${isLoop ? SKIPPED : ""}`;
    line.className = isLoop ? "warn" : "muted";
    if (isLoop) this.reset();
    return !isLoop;
  }
}
