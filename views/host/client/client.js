import { LIMITS } from "../limits.js";
import { logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { asProblem, asRpcError, Cancelled, Problem } from "../problem.js";
import { quote } from "../values.js";
import { Deadline } from "./deadline.js";
import { routingHeaders } from "./headers.js";
import { answerServer, gatherInput } from "./input.js";
import { CAPABILITIES, HOST_INFO, initialize, LEGACY_VERSIONS, MODERN_VERSION, negotiate } from "./negotiation.js";
import { SessionExpired, Transport } from "./transport.js";

/** @import { Json } from "../values.js" */
/**
 * @typedef {object} RequestOptions
 * @property {AbortSignal} [signal]
 * @property {number} [seconds] how long a silence may last; Infinity for a stream that is meant to stay open
 * @property {Record<string, string>} [headers] sent in the modern era only
 * @property {(id: number) => void} [onSent]
 * @property {(progress: Json) => void} [onProgress]
 */

/** One connection to an MCP server, in whichever era the two agree on. */
export class Client {
  /** @type {"modern" | "legacy"} */
  era = "modern";
  /** @type {Json} */
  capabilities = {};
  /** @type {Json} */
  serverInfo = {};
  /** @type {(notification: Json) => void} */
  onNotification = () => {};
  onNewSession = () => {};
  #closing = new AbortController();
  closed = this.#closing.signal;
  #lastId = 0;
  /** @type {Promise<void> | undefined} */
  #renewal;
  /** @type {Map<unknown, AbortController>} the requests of a legacy server that await an answer */
  #answering = new Map();

  /**
   * @param {string} endpoint
   * @param {number} seconds
   */
  constructor(endpoint, seconds) {
    this.transport = new Transport(endpoint);
    this.seconds = seconds;
  }

  get serverName() {
    const parts = [this.serverInfo.name, this.serverInfo.version].filter((part) => typeof part === "string");
    return parts.join(" ").slice(0, 100) || "A server with no name";
  }

  /** @param {string} firstEra */
  async connect(firstEra) {
    this.transport.version = MODERN_VERSION;
    await negotiate(this, firstEra);
  }

  close() {
    this.#closing.abort(new Cancelled("The connection was closed."));
    this.transport.endSession();
  }

  /**
   * The final result of a request, after any rounds of `input_required`.
   * @param {string} method
   * @param {Json} params
   * @param {RequestOptions} [options]
   */
  async request(method, params, options = {}) {
    const signal = AbortSignal.any([this.closed, options.signal ?? this.closed]);
    let input = {};
    for (let round = 0; round <= LIMITS.inputRounds; round++) {
      const result = await this.#inLiveSession(() => this.exchange(method, { ...params, ...input }, options));
      if (this.era === "legacy" || isComplete(result)) return { result, cacheable: round === 0 };
      if (round < LIMITS.inputRounds) input = await gatherInput(result, this.serverName, signal);
    }
    throw new Problem(
      `The server still asked for input after ${LIMITS.inputRounds} retries of ${method}.`,
      "A host limits the rounds of input_required, so that a server cannot keep it in a loop.",
    );
  }

  /**
   * One request and its reply.
   * @param {string} method
   * @param {Json} params
   * @param {RequestOptions} [options]
   */
  async exchange(method, params, { signal: wanted = this.closed, seconds = this.seconds, ...options } = {}) {
    const id = ++this.#lastId;
    const deadline = Number.isFinite(seconds) ? new Deadline(method, seconds) : undefined;
    const signal = AbortSignal.any([this.closed, wanted, deadline?.signal ?? wanted]);
    signal.throwIfAborted();
    const finished = new AbortController();
    const meta = { ...params._meta, ...this.#requestMeta(method), ...(options.onProgress && { progressToken: id }) };
    const request = {
      jsonrpc: "2.0",
      id,
      method,
      params: Object.keys(meta).length ? { ...params, _meta: meta } : params,
    };
    const headers = this.era === "modern" ? { ...routingHeaders(method, params), ...options.headers } : {};
    /** @param {Json} message */
    const onMessage = (message) => {
      if (message.method === "notifications/progress" && message.params?.progressToken === id) {
        deadline?.restart();
        options.onProgress?.(message.params);
      } else {
        const handling = this.receive(message, finished.signal);
        if (message.id !== undefined) deadline?.holdFor(handling);
      }
    };
    options.onSent?.(id);
    try {
      return await this.transport.request(request, { signal, headers, onMessage });
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
      this.#announceCancellation(request, signal.reason);
      throw signal.reason;
    } finally {
      deadline?.clear();
      finished.abort();
    }
  }

  /**
   * @param {string} method
   * @param {Json} [params]
   */
  notify(method, params) {
    return this.#send({ jsonrpc: "2.0", method, params });
  }

  /**
   * Takes a request or a notification from any of the server's streams.
   * @param {Json} message
   * @param {AbortSignal} signal
   */
  async receive(message, signal) {
    if (message.method === "notifications/cancelled") return this.#answering.get(message.params?.requestId)?.abort();
    if (message.id === undefined) return this.onNotification(message);
    if (this.era === "modern") {
      return warn(
        `The server sent a ${quote(message.method)} request, which the modern era forbids.`,
        "A modern host sends no JSON-RPC replies, so it ignores the request. Servers ask by input_required.",
      );
    }
    const withdrawn = new AbortController();
    this.#answering.set(message.id, withdrawn);
    let reply;
    try {
      reply = { result: await answerServer(message, this.serverName, AbortSignal.any([signal, withdrawn.signal])) };
    } catch (thrown) {
      warn(asProblem(thrown).message, asProblem(thrown).advice);
      reply = { error: asRpcError(thrown) };
    }
    this.#answering.delete(message.id);
    if (!withdrawn.signal.aborted) await this.#send({ jsonrpc: "2.0", id: message.id, ...reply });
  }

  /** @param {Json} message */
  #send(message) {
    return this.transport.send(message, AbortSignal.any([this.closed, AbortSignal.timeout(this.seconds * 1000)]));
  }

  /** @param {string} method */
  #requestMeta(method) {
    if (this.era === "legacy") return {};
    const wantsLogs = method === "tools/call" && this.capabilities.logging;
    return {
      "io.modelcontextprotocol/protocolVersion": MODERN_VERSION,
      "io.modelcontextprotocol/clientInfo": HOST_INFO,
      "io.modelcontextprotocol/clientCapabilities": CAPABILITIES,
      ...(wantsLogs && { "io.modelcontextprotocol/logLevel": "debug" }),
    };
  }

  /**
   * In the modern era, closing the stream has said it already.
   * @param {Json} request
   * @param {Error} reason
   */
  #announceCancellation({ id, method }, reason) {
    logNote(`Closed the stream of request ${id} (${method}): ${reason.message}`);
    if (this.era === "modern" || method === "initialize" || this.closed.aborted) return;
    this.notify("notifications/cancelled", { requestId: id, reason: reason.message });
  }

  /**
   * The server refused the first try without running it, so one more in a new session is safe.
   * @param {() => Promise<Json>} attempt
   */
  async #inLiveSession(attempt) {
    await this.#renewal;
    const session = this.transport.sessionId;
    try {
      return await attempt();
    } catch (thrown) {
      if (!(thrown instanceof SessionExpired)) throw thrown;
      if (session === this.transport.sessionId) this.#renewal ??= this.#renewSession(thrown);
      await this.#renewal;
      return attempt();
    }
  }

  /** @param {Problem} expiry */
  async #renewSession(expiry) {
    warn(expiry.message, expiry.advice);
    const { sessionId, version } = this.transport;
    try {
      await initialize(this, version ?? LEGACY_VERSIONS[0]);
      this.onNewSession();
    } catch (thrown) {
      // With the old id back, the next request meets the 404 again and has another go.
      Object.assign(this.transport, { sessionId, version });
      throw thrown;
    } finally {
      this.#renewal = undefined;
    }
  }
}

/** @param {Json} result */
function isComplete({ resultType }) {
  if (resultType === undefined) {
    warn("A modern result has no resultType.", 'The server must send it. A host treats a missing one as "complete".');
    return true;
  }
  if (resultType === "complete" || resultType === "input_required") return resultType === "complete";
  throw new Problem(`The result's resultType is ${quote(resultType)}.`, "A host treats an unknown type as invalid.");
}
