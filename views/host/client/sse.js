import { LIMITS } from "../limits.js";
import { Problem } from "../problem.js";

/** Reads Server-Sent Events as the HTML standard frames them, from text that is cut at any point. */
export class EventParser {
  lastEventId = "";
  retryMilliseconds = 1000;
  #line = "";
  #afterCarriageReturn = false;
  #type = "";
  #id = "";
  #size = 0;
  /** @type {string[]} */
  #data = [];

  /**
   * The data of each `message` event that `text` completes. Empty events only prime a reconnection, and are left out.
   * @param {string} text
   */
  feed(text) {
    if (!text) return [];
    const lines = (this.#afterCarriageReturn ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
    this.#afterCarriageReturn = text.endsWith("\r");
    this.#size += text.length;
    refuseOversize(this.#size);
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() ?? "";
    return lines.flatMap((line) => (line ? this.#takeField(line) : this.#endEvent()));
  }

  /** Whether the stream stopped inside an event. */
  get unfinished() {
    return this.#line !== "" || this.#data.length > 0;
  }

  /** Forgets a half-read event, before reading on from a new connection. */
  reconnect() {
    this.#line = "";
    this.#id = this.lastEventId;
    this.#endEvent();
  }

  /** @param {string} line */
  #takeField(line) {
    const colon = line.includes(":") ? line.indexOf(":") : line.length;
    const name = line.slice(0, colon);
    const value = line.slice(colon + (line[colon + 1] === " " ? 2 : 1));
    if (name === "data") this.#data.push(value);
    else if (name === "event") this.#type = value;
    else if (name === "id" && !value.includes("\0")) this.#id = value;
    else if (name === "retry" && /^\d+$/.test(value)) this.retryMilliseconds = Math.min(Number(value), 2 ** 31 - 1);
    return [];
  }

  #endEvent() {
    const data = this.#data.join("\n");
    const isMessage = this.#type === "" || this.#type === "message";
    this.lastEventId = this.#id;
    this.#data = [];
    this.#type = "";
    this.#size = 0;
    return isMessage && data.trim() ? [data] : [];
  }
}

/** @param {number} characters */
export function refuseOversize(characters) {
  if (characters <= LIMITS.replyCharacters) return;
  throw new Problem(
    `The reply is longer than this host's limit of ${LIMITS.replyCharacters.toLocaleString("en")} characters.`,
    "A host limits how much it reads, and says so when it stops.",
  );
}
