import { isObject } from "../common/json-text.js";
import { METHOD_NOT_FOUND } from "../common/spec.js";
import { MessageLog } from "./message-log.js";

/**
 * The host's reply, with `result` or `error`, and the origin that it came from.
 * @typedef {{result?: any, error?: any, origin: string}} Reply
 */

/** JSON-RPC with the parent window. It validates no params or results, since the view shows whatever came. */
export class Bridge {
  log = new MessageLog();
  /** @type {string | null} Set by the handshake; messages from other origins are ignored from then on. */
  hostOrigin = null;
  #lastId = 0;
  /** @type {Map<unknown, {method: string, resolve: (reply: Reply) => void}>} */
  #pending = new Map();
  /** @type {Map<string, Set<(params: any) => void>>} */
  #listeners = new Map();
  /** @type {Map<string, (params: any) => unknown>} */
  #answers = new Map();

  constructor() {
    addEventListener("message", (event) => this.#receive(event));
  }

  /** postMessage cannot name an opaque origin ("null") or that of a file. */
  get targetOrigin() {
    return this.hostOrigin && /:\/\/./.test(this.hostOrigin) ? this.hostOrigin : "*";
  }

  /**
   * Listens for a notification, until the returned function is called.
   * @param {string} method
   * @param {(params: any) => void} listener
   */
  on(method, listener) {
    const listeners = this.#listeners.get(method) ?? new Set();
    this.#listeners.set(method, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /**
   * Answers the host's requests for `method` with what `handler` returns.
   * @param {string} method
   * @param {(params: any) => unknown} handler
   */
  answer(method, handler) {
    this.#answers.set(method, handler);
  }

  /** @param {unknown} message anything at all */
  post(message, replyTo = "") {
    this.log.add({ direction: "out", origin: this.targetOrigin, message, replyTo });
    parent.postMessage(message, this.targetOrigin);
  }

  /**
   * @param {string} method
   * @param {unknown} params
   */
  notify(method, params) {
    this.post({ jsonrpc: "2.0", method, params });
  }

  /**
   * Never rejects and never gives up: an error, or silence, is something to show.
   * @param {string} method
   * @param {unknown} params
   * @returns {Promise<Reply> & {id: number}}
   */
  request(method, params) {
    const id = ++this.#lastId;
    const reply = new Promise((resolve) => this.#pending.set(id, { method, resolve }));
    this.post({ jsonrpc: "2.0", id, method, params });
    return Object.assign(reply, { id });
  }

  /** @param {MessageEvent} event */
  async #receive({ source, origin, data: message }) {
    /** @param {"in" | "ignored"} direction */
    const record = (direction, note = "", replyTo = "") => this.log.add({ direction, origin, message, note, replyTo });
    if (source !== parent) return record("ignored", "not from the parent window");
    if ((this.hostOrigin ?? origin) !== origin) return record("ignored", "not from the host's origin");
    if (!isObject(message) || message.jsonrpc !== "2.0") return record("ignored", "not JSON-RPC 2.0");

    const { id, method, params } = message;
    if (typeof method !== "string") {
      const request = this.#pending.get(id);
      if (!("result" in message || "error" in message)) return record("ignored", "no method, result or error");
      if (!request) return record("ignored", "answers no open request");
      this.#pending.delete(id);
      record("in", "", request.method);
      return request.resolve({ result: message.result, error: message.error ?? undefined, origin });
    }
    const known = (id === undefined ? this.#listeners : this.#answers).has(method);
    const early = this.hostOrigin === null ? "before the handshake" : "";
    record("in", known ? early : "not handled by this view");
    if (id === undefined) return this.#listeners.get(method)?.forEach((listener) => void listener(params));
    const outcome = known
      ? { result: await this.#answers.get(method)?.(params) }
      : { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
    this.post({ jsonrpc: "2.0", id, ...outcome }, method);
  }
}
