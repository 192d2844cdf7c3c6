// One tool call as this view had it, and how that differs from what the server had.
import { isOfSideTool } from "./echo.js";
import { checksum, compare, outline } from "./outline.js";
import { abridge, MARKER, word } from "./report-values.js";

/** @import { Difference, Outline } from "./outline.js" */

const MARKED_CHARACTERS = 65_536;

/** A value of any size, which is outlined and let go when its outline is first asked for. */
class Part {
  ms = performance.now();
  /** @type {{value: unknown} | {outline: Outline | null}} */
  #held;

  /** @param {unknown} value */
  constructor(value) {
    this.#held = { value };
  }

  get outline() {
    if ("value" in this.#held) this.#held = { outline: outline(this.#held.value) };
    return this.#held.outline;
  }
}

export class Call {
  began = performance.now();
  /** @type {Part | undefined} */
  input;
  /** @type {Part | undefined} */
  result;
  /** @type {unknown} The JSON-RPC error that the view's own call got. */
  error;
  /** @type {any} The server's outlines. Its `call` is null if the server could not tell which call this is. */
  sent;
  /** What the view had when it last asked the server. */
  askedWith = "";
  isReported = false;
  /** @type {string[]} */
  #markers = [];
  #isOfSideTool = false;

  /**
   * @param {number} later 0 for the call that the view was mounted for
   * @param {string} [ownTool] the tool, if the view made the call
   */
  constructor(later, ownTool) {
    this.later = later;
    this.ownTool = ownTool;
  }

  /** @param {unknown} values */
  takeInput(values) {
    this.input = new Part(values ?? {});
  }

  /**
   * @param {unknown} result
   * @param {string} text its JSON
   */
  takeResult(result, text) {
    this.result = new Part(result);
    const markers = `${text.slice(0, MARKED_CHARACTERS)} ${text.slice(-MARKED_CHARACTERS)}`.match(MARKER);
    this.#markers = [...new Set(markers)].slice(0, 8).map((marker) => checksum(marker).toString(16));
    this.#isOfSideTool = isOfSideTool(result);
  }

  /** What tells the server which call this is. */
  clues() {
    return {
      input: this.input?.outline?.[0].slice(0, 80),
      markers: this.#markers,
      hasResult: Boolean(this.result),
      isOfSideTool: this.#isOfSideTool,
      seconds: Math.ceil((performance.now() - (this.later && this.began)) / 1000),
      content: this.result?.outline?.[1]?.content?.[0],
      later: this.later || undefined,
      ...(this.ownTool !== undefined && { isOwnCall: true, tool: word(this.ownTool, 280) }),
    };
  }

  /** The view's end, for a report. */
  outlines() {
    const error = this.error !== undefined && { error: abridge(this.error) };
    return { input: this.input?.outline ?? null, result: this.result?.outline ?? null, ...error };
  }

  /**
   * @param {any} sent
   * @param {boolean} hadResult whether the question was asked with the result in hand
   */
  learn(sent, hadResult) {
    // A server that has restarted no longer knows what it once told.
    const isForgotten = !sent.call && this.sent?.call && this.sent.hadResult === hadResult;
    if (hadResult === Boolean(this.result) && !isForgotten) this.sent = { ...sent, hadResult };
  }

  /**
   * @param {string} silence why the server has not said what it had
   * @returns {{fields: Difference[], notCompared: string[]}}
   */
  compare(silence) {
    const { sent } = this;
    /** @type {Difference[]} */
    const fields = [];
    const notCompared = [];
    const parts = { arguments: [this.input, sent?.input], result: [this.result, sent?.hadResult && sent.result] };
    for (const [name, [part, servers]] of Object.entries(parts)) {
      try {
        if (servers && part?.outline) {
          const isOutgoing = name === "arguments" && this.ownTool !== undefined;
          fields.push(...compare(`/${name}`, isOutgoing ? part.outline : servers, isOutgoing ? servers : part.outline));
        } else if (name === "result" && this.error !== undefined && sent?.result) {
          fields.push({ path: "/result", change: "dropped", sent: sent.result[0], received: "an error" });
        } else notCompared.push(`${name}: ${part ? this.#obstacle(silence) : "none arrived."}`);
      } catch {
        notCompared.push(`${name}: the host changed the server's record of what it sent.`);
      }
    }
    return { fields, notCompared };
  }

  /** @param {string} silence */
  #obstacle(silence) {
    if (this.sent?.hadResult !== Boolean(this.result)) return silence;
    if (this.sent.call) return "too many fields, or nested too deep.";
    return this.ownTool === undefined
      ? "the server cannot tell which call this was."
      : "the server has no record of this call. It may not have arrived, or the server may have restarted.";
  }
}
