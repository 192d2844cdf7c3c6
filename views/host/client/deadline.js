import { LIMITS } from "../limits.js";
import { TimedOut } from "../problem.js";

/** Aborts its signal after a silence of `seconds`, and in any case after the longest time that a request may take. */
export class Deadline {
  #controller = new AbortController();
  signal = this.#controller.signal;
  #silence = 0;
  #holds = 0;
  #overall;

  /**
   * @param {string} method
   * @param {number} seconds
   */
  constructor(method, seconds) {
    this.method = method;
    this.seconds = seconds;
    this.#overall = this.#expireAfter(Math.max(seconds, LIMITS.longestRequestSeconds));
    this.restart();
  }

  restart() {
    clearTimeout(this.#silence);
    if (!this.#holds && !this.signal.aborted) this.#silence = this.#expireAfter(this.seconds);
  }

  /**
   * Stops the clock during `work`: the time that a person takes to answer is not the server's silence.
   * @param {Promise<unknown>} work
   */
  async holdFor(work) {
    this.#holds++;
    this.restart();
    await work;
    this.#holds--;
    this.restart();
  }

  clear() {
    this.#holds = Number.POSITIVE_INFINITY;
    clearTimeout(this.#silence);
    clearTimeout(this.#overall);
  }

  /** @param {number} seconds */
  #expireAfter(seconds) {
    const problem = new TimedOut(
      `${this.method} got no reply within ${seconds} s.`,
      "A host sets a timeout on every request, and cancels the request when it expires.",
    );
    return setTimeout(() => this.#controller.abort(problem), seconds * 1000);
  }
}
