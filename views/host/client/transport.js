import { pause } from "../../common/pause.js";
import { TAB_HEADERS } from "../api.js";
import { logMessage, logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { Problem, RemoteError, Unreachable } from "../problem.js";
import { quote } from "../values.js";
import { answers, parseMessage, resultOf, wrongId } from "./envelope.js";
import { EventParser, refuseOversize } from "./sse.js";

/** @import { Json } from "../values.js" */
/** @typedef {{signal: AbortSignal, headers?: Record<string, string>, onMessage: (message: Json) => void}} Exchange */

const EVENT_STREAM = "text/event-stream";
/** Marks what `debug-server preview` answers itself, in the server's place. */
const RELAY_HEADER = "debug-server-relay";
const BATCH_VERSION = "2025-03-26";
const LINGER_MILLISECONDS = 2000;
const FRUITLESS_RESUMPTIONS = 2;

export class SessionExpired extends Problem {}

/** Streamable HTTP, in either era. */
export class Transport {
  /** @type {string | null} */
  sessionId = null;
  /** @type {string | null} */
  version = null;
  /** Only the legacy era can pick a broken stream up again. */
  resumable = false;

  /** @param {string} endpoint */
  constructor(endpoint) {
    this.endpoint = endpoint;
  }

  /**
   * Sends a request and returns its result. Whatever else arrives on its stream goes to `onMessage`.
   * @param {Json} request
   * @param {Exchange} exchange
   * @returns {Promise<Json>}
   */
  async request(request, exchange) {
    const sentSession = this.sessionId;
    const response = await this.#post(request, exchange.signal, exchange.headers);
    if (response.status === 404 && sentSession) {
      response.body?.cancel();
      logMessage("server", "host", `${request.method} HTTP 404`, "", { request, failure: "session expired" });
      throw new SessionExpired("The server no longer knows this session (HTTP 404).", "A host initializes a new one.");
    }
    if (!response.ok) throw await httpFailure(response, request);
    if (request.method === "initialize") this.sessionId = response.headers.get("Mcp-Session-Id");
    if (mediaType(response) === EVENT_STREAM) return this.#streamedResult(response, request, exchange);
    const text = await readText(response);
    const parse = () => {
      requireJsonReply(response, text);
      return parseMessage(text);
    };
    return resultOf(logged(text, request, parse), request.id);
  }

  /**
   * Sends a notification, or a reply to the server's request. Nothing depends on the answer, so it never throws.
   * @param {Json} message
   * @param {AbortSignal} signal
   */
  async send(message, signal) {
    const subject = message.method ?? "a reply";
    try {
      const response = await this.#post(message, signal);
      response.body?.cancel();
      if (response.status === 202) return;
      warn(
        `The server answered ${subject} with HTTP ${response.status}, not 202.`,
        "A host expects no reply to a notification, so it ignores the body and continues.",
      );
    } catch {
      logNote(`The server did not accept ${subject}.`, true);
    }
  }

  /**
   * Opens the legacy GET stream, or resumes the stream that `parser` was reading.
   * @param {EventParser} parser
   * @param {AbortSignal} signal
   */
  openStream(parser, signal) {
    parser.reconnect();
    const resume = parser.lastEventId && { "Last-Event-ID": parser.lastEventId };
    return this.#fetch({ method: "GET", signal }, { Accept: EVENT_STREAM, ...resume });
  }

  endSession() {
    if (this.sessionId) this.#fetch({ method: "DELETE", keepalive: true }, {}).catch(() => {});
    this.sessionId = null;
  }

  /**
   * @param {Json} message
   * @param {AbortSignal} signal
   * @param {Record<string, string>} [headers]
   */
  #post(message, signal, headers) {
    const body = JSON.stringify(message);
    logMessage("host", "server", message.method ?? "reply", body, { message });
    const content = { "Content-Type": "application/json", Accept: `application/json, ${EVENT_STREAM}` };
    return this.#fetch({ method: "POST", body, signal }, { ...content, ...headers });
  }

  /**
   * @param {RequestInit} options
   * @param {Record<string, string>} headers
   */
  async #fetch(options, headers) {
    if (this.version) headers["MCP-Protocol-Version"] = this.version;
    if (this.sessionId) headers["Mcp-Session-Id"] = this.sessionId;
    const response = await fetch(this.endpoint, {
      ...options,
      headers: { ...headers, ...TAB_HEADERS },
      mode: "same-origin",
      cache: "no-store",
    }).catch(() => {
      options.signal?.throwIfAborted();
      throw noResponse(this.endpoint);
    });
    if (!response.headers.has(RELAY_HEADER)) return response;
    throw new Unreachable(await readText(response), "Fix the cause, then call again.");
  }

  /**
   * @param {Response} response
   * @param {Json} request
   * @param {Exchange} exchange
   */
  async #streamedResult(response, request, { signal, onMessage }) {
    const parser = new EventParser();
    let failure;
    for (let fruitless = 0; isEventStream(response); ) {
      const resumedFrom = parser.lastEventId;
      failure = undefined;
      try {
        for await (const message of readEvents(response, parser, request, this.version)) {
          if (answers(message, request.id)) return resultOf(message, request.id);
          if (message.method) onMessage(message);
          else failure = wrongId(message, request.id);
        }
      } catch (thrown) {
        if (!(thrown instanceof BrokenBody)) throw thrown;
        failure = thrown;
      }
      fruitless = parser.lastEventId === resumedFrom ? fruitless + 1 : 0;
      if (!this.resumable || !parser.lastEventId || fruitless > FRUITLESS_RESUMPTIONS) break;
      await pause(parser.retryMilliseconds, signal);
      response = await this.openStream(parser, signal);
    }
    throw failure ?? endedEarly(parser);
  }
}

class BrokenBody extends Problem {}

/** @param {string} endpoint */
function noResponse(endpoint) {
  return new Unreachable(
    `No response from ${endpoint}. ` +
      "The server is down, closed the connection, or redirects in a loop or to another origin.",
    "A host fails this request, and tries the server again for the next one.",
  );
}

/** @param {EventParser} parser */
function endedEarly(parser) {
  return new Problem(
    `The event stream ended ${parser.unfinished ? "in the middle of an event, " : ""}without a reply.`,
    "A host fails the request when its stream ends and cannot be resumed. It does not wait for a timeout.",
  );
}

/** @param {Response} response */
function mediaType(response) {
  return (response.headers.get("Content-Type") ?? "").split(";")[0].trim().toLowerCase();
}

/** @param {Response} response */
export function isEventStream(response) {
  return response.ok && mediaType(response) === EVENT_STREAM;
}

/**
 * @param {Response} response
 * @param {string} text
 */
function requireJsonReply(response, text) {
  const advice = "A reply is application/json or text/event-stream. A host fails the request on anything else.";
  if (!text) throw new Problem(`The server answered HTTP ${response.status} with an empty body.`, advice);
  if (mediaType(response) === "application/json") return;
  throw new Problem(`The reply's Content-Type is ${quote(mediaType(response) || undefined)}.`, advice);
}

/**
 * The messages in an event stream.
 * @param {Response} response
 * @param {EventParser} parser
 * @param {Json} request the request that the stream answers
 * @param {string | null} version
 */
export async function* readEvents(response, parser, request, version) {
  for await (const text of readChunks(response)) {
    for (const event of parser.feed(text)) {
      for (const data of version === BATCH_VERSION ? membersOf(event) : [event]) {
        yield logged(data, request, () => parseMessage(data));
      }
    }
  }
}

/**
 * The text of each message in a batch; or of the whole, if it is no batch.
 * @param {string} text
 */
function membersOf(text) {
  try {
    const batch = text.trimStart().startsWith("[") ? JSON.parse(text) : [];
    return batch.length ? /** @type {Json[]} */ (batch).map((message) => JSON.stringify(message)) : [text];
  } catch {
    return [text];
  }
}

/**
 * The message that `parse` makes of `text`. It goes to the log, also when it cannot be read.
 * @param {string} text
 * @param {Json} request
 * @param {() => Json} parse
 */
function logged(text, request, parse) {
  let message;
  try {
    message = parse();
    return message;
  } finally {
    const isStray = message && !message.method && !answers(message, request.id);
    const failure = message ? (isStray ? "wrong id" : "") : "malformed";
    logMessage("server", "host", message?.method ?? `${request.method} reply`, text, { message, request, failure });
  }
}

/** @param {Response} response */
async function readText(response) {
  let text = "";
  for await (const chunk of readChunks(response)) {
    text += chunk;
    refuseOversize(text.length);
  }
  return text;
}

/** @param {Response} response */
async function* readChunks(response) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) yield chunk.value;
  } catch (thrown) {
    // An abort arrives here as the reason that was given for it.
    if (thrown instanceof Problem) throw thrown;
    throw new BrokenBody(
      "The connection broke before the reply was complete.",
      "A host fails the request and uses none of the partial reply. The next request starts from the beginning.",
    );
  } finally {
    // Closing a stream means cancellation in the modern era, so the server gets a moment to end it first.
    setTimeout(() => reader.cancel().catch(() => {}), LINGER_MILLISECONDS);
  }
}

/**
 * @param {Response} response
 * @param {Json} request
 */
async function httpFailure(response, request) {
  const text = await readText(response);
  const status = `HTTP ${response.status}`;
  logMessage("server", "host", `${request.method} ${status}`, text, { request, failure: status });
  const sender = `The server (${status})`;
  let failure;
  try {
    failure = new RemoteError(sender, parseMessage(text).error);
  } catch {
    failure = new Problem(`${sender} answered ${text ? quote(text.slice(0, 400), 400) : "with no body"}.`);
  }
  failure.advice = httpAdvice(response, request.method);
  return failure;
}

/**
 * @param {Response} response
 * @param {string} method
 */
function httpAdvice({ status, headers }, method) {
  if (method === "initialize" && (status === 404 || status === 405)) {
    return "Check the URL's path, which for most servers is /mcp. This host does not speak the old HTTP+SSE transport.";
  }
  if (status === 401) {
    return "A host with OAuth would sign in now. This one has none: give `debug-server preview` a --header.";
  }
  if (status === 429) {
    return `A host backs off before it tries again (Retry-After is ${quote(headers.get("Retry-After") ?? undefined)}).`;
  }
  return "A host shows the failure and stays usable. It does not repeat a tool call by itself, since it may have run.";
}
