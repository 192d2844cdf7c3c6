import { clock } from "../common/clock.js";
import { byId } from "../common/dom.js";
import { pause } from "../common/pause.js";
import { askOwnServer } from "./api.js";
import { FileWatch } from "./file-watch.js";
import { logNote } from "./page/log.js";
import { options } from "./page/options.js";
import { linesSeen, showOutput } from "./page/server-output.js";
import { asProblem, Problem } from "./problem.js";
import { renewSandbox } from "./view/frame.js";

/** @import { Action, Connection } from "./connection.js" */
/** @import { Json } from "./values.js" */

const IS_PREVIEW = options.target !== null;
const POLL_MILLISECONDS = IS_PREVIEW ? 500 : 2000;
const BLIND_RETRIES = 3;
// A server at a URL restarts by itself, some time after its files change.
const RELOADER_MILLISECONDS = 1000;
const RESTART_MILLISECONDS = 30_000;

/** Asks debug-server how things stand, and connects again when the server is back or a watched file has changed. */
export class Monitor {
  /** @type {Action | undefined} the last thing that the user asked for, which a change repeats */
  #action;
  /** Whether that is still to be done, since no connection came up for it. */
  #isOwed = false;
  #wasStopped = false;
  /** Whether debug-server itself has answered, and has not been reported as stopped since. */
  #hasAnswered = false;
  #retries = 0;
  #files = new FileWatch();
  #changedAt = Number.NEGATIVE_INFINITY;

  /** @param {Connection} connection */
  constructor(connection) {
    this.connection = connection;
  }

  /**
   * Connects and does `action`, however many tries it takes.
   * @param {Action} action
   */
  start(action) {
    this.#action = action;
    this.#repeat();
    if (!options.unattended) this.#keepPolling();
  }

  /**
   * The user has taken over.
   * @param {Action} [action] what a change repeats from now on
   */
  takeOver(action = this.#isOwed ? undefined : this.#action) {
    this.#action = action;
    this.#isOwed = false;
    this.#retries = 0;
    this.#files.reset();
  }

  /** Does the last thing once more, on the same connection. */
  again() {
    if (this.connection.server) this.#action?.(this.connection.server);
  }

  /** Whether the server has stopped or restarted since the last poll, or runs older code than is on disk. */
  async isOutdated() {
    const { outdated, stopped, sandboxUrl } = await askStatus();
    if (outdated) logNote(`${outdated} has changed, so the server starts again.`);
    return Boolean(outdated || stopped || (sandboxUrl && renewSandbox(sandboxUrl)));
  }

  async #keepPolling() {
    for (;;) {
      if (!document.hidden) await this.#poll();
      await pause(POLL_MILLISECONDS);
    }
  }

  async #poll() {
    const { attempts, status: before } = this.connection;
    const status = await askStatus();
    this.#hasAnswered ||= !status.gone;
    if (status.output) showOutput(status.output);
    if (status.watch?.paths.length && this.#files.needsRestart(status.watch)) return this.#restart(status.watch.latest);
    // An answer about an earlier connection says nothing of this one.
    if (before === "connecting" || attempts !== this.connection.attempts) return;
    if (status.gone || status.stopped) this.#noteStop(status);
    else this.#noteRunning(status);
  }

  /** @param {Json} status */
  #noteStop({ gone, stopped }) {
    const isNews = this.connection.status === "connected" || (gone && IS_PREVIEW && this.#hasAnswered);
    this.#wasStopped = true;
    this.#hasAnswered &&= !gone;
    if (!isNews) return;
    const since = `What this page shows is from before ${clock()}.`;
    const next = options.isStdio ? "Call or Connect starts it again." : "The page connects again when it is back.";
    if (gone && IS_PREVIEW) {
      byId("watch").textContent = "";
      const advice = `${since} Run \`debug-server preview\` again, and open the new link that it prints.`;
      this.connection.lose(new Problem(`The preview has stopped: ${gone}.`, advice));
    } else this.connection.lose(new Problem(`The server has stopped: ${gone ?? stopped}`, `${since} ${next}`));
  }

  /** @param {Json} status */
  #noteRunning({ sandboxUrl }) {
    const { connection } = this;
    const isBack = this.#wasStopped && connection.status === "failed";
    const hasRestarted = Boolean(sandboxUrl) && renewSandbox(sandboxUrl);
    const mayBeUp = connection.isUnreachable && this.#retries++ < BLIND_RETRIES;
    this.#wasStopped = false;
    if (options.isStdio || !(isBack || hasRestarted || mayBeUp)) return;
    const followsChange = performance.now() - this.#changedAt < RESTART_MILLISECONDS;
    if (this.#isOwed || followsChange) this.#repeat();
    else connection.resume();
  }

  /** @param {string} changed */
  async #restart(changed) {
    logNote(`${changed} changed, so the host connects again.`);
    if (!options.isStdio) await pause(RELOADER_MILLISECONDS);
    this.#retries = 0;
    this.#changedAt = performance.now();
    this.#repeat();
  }

  #repeat() {
    this.#isOwed = true;
    return this.connection.open((server) => {
      this.#isOwed = false;
      this.#retries = 0;
      this.#action?.(server);
    });
  }
}

/** @returns {Promise<Json>} `gone` says why there is no answer */
function askStatus() {
  return askOwnServer(`status?seen=${linesSeen()}`).catch((thrown) => ({ gone: asProblem(thrown).message }));
}
