import { SANDBOX_PREFIX } from "../../common/spec.js";
import { envelopeFault } from "../client/envelope.js";
import { LIMITS } from "../limits.js";
import { logMessage } from "../page/log.js";
import { warn } from "../page/notices.js";
import { asProblem, asRpcError, Cancelled, Problem, Refusal, RemoteError } from "../problem.js";
import { quote, serialize } from "../values.js";
import { SANDBOX_ORIGIN } from "./frame.js";

/** @import { Json } from "../values.js" */
/**
 * @typedef {object} Receiver
 * @property {(method: string, params: Json, signal: AbortSignal) => Json | Promise<Json>} onRequest
 * @property {(method: string, params: Json) => void} onNotification
 */

/** JSON-RPC over postMessage with one sandbox frame. */
export class Bridge {
  #closing = new AbortController();
  #lastId = 0;
  /** @type {Map<unknown, {request: Json, settle: (reply: Json | Problem) => void}>} */
  #awaited = new Map();
  /** @type {Map<AbortController, unknown>} each with its request's id, which a view may use twice */
  #serving = new Map();

  /**
   * @param {HTMLIFrameElement} frame
   * @param {Receiver} receiver
   */
  constructor(frame, receiver) {
    this.frame = frame;
    this.receiver = receiver;
    window.addEventListener("message", (event) => this.#onMessage(event), { signal: this.#closing.signal });
  }

  /**
   * @param {string} method
   * @param {Json} params
   */
  notify(method, params) {
    this.#post({ method, params }, method);
  }

  /**
   * @param {string} method
   * @param {Json} params
   * @param {number} seconds
   * @returns {Promise<Json>}
   */
  request(method, params, seconds) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      /** @param {Json | Problem} reply */
      const settle = (reply) => {
        clearTimeout(timer);
        this.#awaited.delete(id);
        if (reply instanceof Problem) reject(reply);
        else if (reply.error) reject(new RemoteError("The view", reply.error));
        else resolve(reply.result);
      };
      const timer = setTimeout(
        settle,
        seconds * 1000,
        new Problem(`The view did not answer ${method} in ${seconds} s.`),
      );
      this.#awaited.set(id, { request: { method, params }, settle });
      if (this.#closing.signal.aborted) settle(new Problem("The view is closed."));
      else this.#post({ id, method, params }, method);
    });
  }

  close() {
    const closed = new Cancelled("The view is closed.");
    this.#closing.abort();
    for (const { settle } of this.#awaited.values()) settle(closed);
    for (const work of this.#serving.keys()) work.abort(closed);
  }

  /** @param {MessageEvent} event */
  #onMessage({ source, origin, data }) {
    if (origin !== SANDBOX_ORIGIN || !source) return;
    if (source === this.frame.contentWindow) this.#receive(data);
    else
      warn(
        "The view posted a message straight to the top window.",
        "A host receives only messages sent to window.parent.",
      );
  }

  /**
   * @param {Json} fields
   * @param {string} label
   * @param {Json} [request] the one that this answers
   */
  #post(fields, label, request) {
    if (this.#closing.signal.aborted) return;
    const message = { jsonrpc: "2.0", ...fields };
    logMessage("host", partyOf(label), label, JSON.stringify(message), { message, request });
    this.frame.contentWindow?.postMessage(message, SANDBOX_ORIGIN);
  }

  /** @param {any} message */
  #receive(message) {
    const text = serialize(message);
    const fault = text === undefined ? "it cannot be written as JSON" : envelopeFault(message);
    const awaited = fault ? undefined : this.#awaited.get(message.id);
    const request = awaited?.request;
    const label = fault ? "not JSON-RPC" : (message.method ?? (request ? `${request.method} reply` : "reply"));
    const about = fault ? { failure: "malformed" } : { message, request };
    // Those lines have a panel of their own, and would push the messages out of the log.
    if (label !== `${SANDBOX_PREFIX}console`) logMessage(partyOf(label), "host", label, text ?? "", about);
    if (fault) warn(`The view posted a message that is not JSON-RPC: ${fault}.`, "A host ignores it.", "bad-message");
    else if (message.method === undefined) awaited?.settle(message);
    else if (message.id !== undefined) this.#serve(message);
    else if (message.method === "notifications/cancelled") this.#cancel(message.params?.requestId);
    else this.receiver.onNotification(message.method, message.params ?? {});
  }

  /** @param {unknown} id */
  #cancel(id) {
    for (const [work, itsId] of this.#serving) {
      if (itsId === id) work.abort(new Cancelled("The view cancelled its request."));
    }
  }

  /** @param {Json} request */
  async #serve({ id, method, params = {} }) {
    const work = new AbortController();
    let reply;
    try {
      if (this.#serving.size >= LIMITS.viewRequestsInFlight) {
        throw new Problem(`This host serves at most ${LIMITS.viewRequestsInFlight} requests of a view at once.`);
      }
      this.#serving.set(work, id);
      reply = { result: await this.receiver.onRequest(method, params, work.signal) };
    } catch (thrown) {
      reply = { error: asRpcError(thrown) };
      // The reference view asks for some refusals on purpose, to check the host. The log shows those.
      if (!(thrown instanceof RemoteError || work.signal.aborted || params._meta?.["debug-server/probe"])) {
        explainFailure(method, thrown);
      }
    }
    this.#serving.delete(work);
    if (!work.signal.aborted) this.#post({ id, ...reply }, `${method} reply`, { method, params });
  }
}

/** @param {string} label */
function partyOf(label) {
  return label.startsWith(SANDBOX_PREFIX) ? "sandbox" : "view";
}

/**
 * Only a refusal is the view's mistake. Anything else is the server's, or a limit of this host.
 * @param {string} method
 * @param {unknown} thrown
 */
function explainFailure(method, thrown) {
  const { message, advice } = asProblem(thrown);
  if (!(thrown instanceof Refusal)) return warn(`The view's ${quote(method)} failed. ${message}`, advice);
  const kind = method === "ui/initialize" ? "bad-handshake" : "bad-message";
  warn(`The view's ${quote(method)} was refused. ${message}`, advice, kind);
}
