import { compactJson } from "../common/json-text.js";

const MOST_ENTRIES = 1000;
const MOST_CHARACTERS = 2 ** 26;

/**
 * @typedef {object} Entry
 * @property {number} ms since the document began to load
 * @property {"in" | "out" | "ignored"} direction
 * @property {string} origin the sender's, or the target of a message that went out
 * @property {any} message untouched
 * @property {string} text the message as compact JSON
 * @property {string} [replyTo] the method that a reply answers
 * @property {string} [note] what is odd about it
 */

/** Every raw message, in order. Past its limits the oldest are dropped and counted. */
export class MessageLog {
  /** @type {Entry[]} */
  entries = [];
  dropped = 0;
  #characters = 0;
  /** @type {((entry: Entry) => void)[]} */
  #subscribers = [];

  /**
   * Calls `subscriber` with each entry so far, and then with each new one.
   * @param {(entry: Entry) => void} subscriber
   */
  subscribe(subscriber) {
    this.#subscribers.push(subscriber);
    for (const entry of this.entries) subscriber(entry);
  }

  /** @param {Omit<Entry, "ms" | "text">} facts */
  add(facts) {
    const entry = { ms: Math.round(performance.now()), ...facts, text: compactJson(facts.message) };
    this.entries.push(entry);
    this.#characters += entry.text.length;
    while (this.entries.length > MOST_ENTRIES || (this.#characters > MOST_CHARACTERS && this.entries.length > 1)) {
      this.#characters -= this.entries.shift()?.text.length ?? 0;
      this.dropped++;
    }
    for (const subscriber of this.#subscribers) subscriber(entry);
  }
}
