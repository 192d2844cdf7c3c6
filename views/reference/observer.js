// Notes what the host does, from the log of raw messages. It sends nothing and judges nothing.
import { brief, isObject } from "../common/json-text.js";
import { isEcho, isOfSideTool } from "./echo.js";
import { checksum, outline } from "./outline.js";

/** Marks a request that the view makes unasked. */
export const PROBE_KEY = "debug-server/probe";
export const INPUT = "ui/notifications/tool-input";
export const RESULT = "ui/notifications/tool-result";
const CANCELLED = "ui/notifications/tool-cancelled";
const CONTEXT_CHANGED = "ui/notifications/host-context-changed";

const MARKER = /\b[A-Z]{3,12}-[0-9A-F]{6}\b/g;
const MARKED_CHARACTERS = 65_536;
const MOST_MESSAGES = 60;

/**
 * A bounded copy that JSON can carry, with no marker in it: a host may show the view's calls to the model.
 * @param {any} value
 * @returns {any}
 */
export function abridge(value, budget = { values: 40 }, depth = 0) {
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  const isContainer = isObject(value) || Array.isArray(value);
  if (!isContainer || depth > 5 || budget.values <= 0) return isContainer ? "…" : word(value);
  const entries = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .slice(0, 120);
  budget.values -= entries.length;
  const copies = entries.map(([key, member]) => [word(key), abridge(member, budget, depth + 1)]);
  return Array.isArray(value) ? copies.map(([, copy]) => copy) : Object.fromEntries(copies);
}

/**
 * Short, with no marker, and no half of a surrogate pair, for which the server would refuse the whole report.
 * @param {unknown} value
 */
const word = (value, limit = 120) =>
  brief(value, limit)
    .replace(MARKER, "[marker]")
    .replace(/[\ud800-\udfff]/gu, "?");

export class Observer {
  mount = Math.random().toString(36).slice(2, 10);
  /** @type {{method: string, early: boolean, afterCall: boolean, params?: object}[]} */
  heard = [];
  /** @type {Map<unknown, any>} The view's requests by id. */
  asked = new Map();
  /** @type {Set<string>} */
  malformed = new Set();
  strayReplies = 0;
  echoes = false;
  /** @type {Map<string, import("./message-log.js").Entry>} The first of each notification about the call. */
  first = new Map();
  /** @type {{height: number, ms: number} | undefined} */
  lastSize;
  /** Whether the view has called a tool that is no probe. A host may deliver that call as it did the first. */
  hasCalled = false;
  /** Called when there is something new to judge. */
  onNews = () => {};
  #host;
  /** @type {number | undefined} */
  #initializedAt;
  /** @type {Map<string, import("./outline.js").Outline | null>} */
  #outlines = new Map();

  /** @param {import("./main.js").View} view */
  constructor({ bridge, host }) {
    this.#host = host;
    bridge.log.subscribe((entry) => {
      if (entry.direction === "ignored") this.#ignored(entry);
      else if (!isObject(entry.message)) return;
      else if (entry.direction === "out") this.#sent(entry);
      else if (entry.replyTo) this.#answered(entry);
      else this.#hear(entry);
    });
  }

  get hasOutcome() {
    return this.first.has(RESULT) || this.first.has(CANCELLED);
  }

  /** @param {string} method INPUT or RESULT */
  received(method) {
    const params = this.first.get(method)?.message.params;
    return method === INPUT ? (params?.arguments ?? {}) : params;
  }

  /** @param {string} method */
  outlineOf(method) {
    if (this.first.has(method) && !this.#outlines.has(method))
      this.#outlines.set(method, outline(this.received(method)));
    return this.#outlines.get(method) ?? null;
  }

  /**
   * What tells the server which call this mount is for.
   * @param {string} [variant]
   */
  clues(variant) {
    const { id, tool } = this.#host.context.toolInfo ?? {};
    const text = this.first.get(RESULT)?.text ?? "";
    const markers = `${text.slice(0, MARKED_CHARACTERS)} ${text.slice(-MARKED_CHARACTERS)}`.match(MARKER);
    return {
      mount: this.mount,
      variant,
      tool: typeof tool?.name === "string" ? word(tool.name, 280) : undefined,
      id: id === undefined ? undefined : word(id),
      input: this.outlineOf(INPUT)?.[0].slice(0, 80),
      markers: [...new Set(markers)].slice(0, 8).map((marker) => checksum(marker).toString(16)),
      hasResult: this.first.has(RESULT),
      isOfSideTool: isOfSideTool(this.received(RESULT)),
      seconds: Math.round(performance.now() / 1000),
    };
  }

  observations() {
    const now = performance.now();
    const { hostContext, ...greeting } = this.#host.greeting ?? {};
    // Each field has its own budget, so that a large one never costs another its place.
    const fields = (/** @type {any} */ object, values = 150) =>
      Object.fromEntries(
        Object.entries(object)
          .filter(([, value]) => value !== undefined)
          .slice(0, 24)
          .map(([key, value]) => [word(key), abridge(value, { values: key === "toolInfo" ? 4 : values })]),
      );
    const context = isObject(hostContext) ? fields(hostContext) : hostContext && abridge(hostContext);
    const tool = hostContext?.toolInfo?.tool;
    if (isObject(tool)) context.toolInfo.tool = abridge({ name: tool.name, inputSchema: tool.inputSchema && {} });
    return {
      greeting: { ...fields(greeting), hostContext: context },
      waited: (now - (this.first.get(INPUT)?.ms ?? this.#initializedAt ?? now)) / 1000,
      heard: this.heard,
      asked: [...this.asked.values()].map(({ ms, ...request }) => ({ seconds: (now - ms) / 1000, ...request })),
      malformed: [...this.malformed],
      strayReplies: this.strayReplies,
      echoes: this.echoes,
      input: this.outlineOf(INPUT),
      result: this.outlineOf(RESULT),
    };
  }

  /** @param {import("./message-log.js").Entry} entry */
  #sent({ message: { id, method, params }, ms }) {
    if (method === "ui/notifications/initialized") this.#initializedAt ??= ms;
    if (method === "ui/notifications/size-changed" && Number.isFinite(params?.height)) {
      this.lastSize = { height: params.height, ms };
    }
    const probe = params?._meta?.[PROBE_KEY];
    this.hasCalled ||= method === "tools/call" && !probe;
    const isOwnTraffic = method === "ui/initialize" || probe === "report" || probe === "lookup";
    if (id === undefined || typeof method !== "string" || isOwnTraffic || this.asked.size >= MOST_MESSAGES) return;
    const { displayMode, availableDisplayModes } = params?.mode ? this.#host.context : /** @type {any} */ ({});
    const modes = params?.mode && { mode: abridge(displayMode ?? null), modes: abridge(availableDisplayModes ?? null) };
    const subject = word(params?.name ?? params?.uri ?? params?.mode ?? "");
    this.asked.set(id, { method: word(method), subject, probe, outcome: "none", ms, ...modes });
  }

  /** @param {import("./message-log.js").Entry} entry */
  #answered({ message: { id, result, error }, ms }) {
    const request = this.asked.get(id);
    if (!request) return;
    const isWhole = Number.isInteger(error?.code) && typeof error.message === "string" && result === undefined;
    // The reply to a click may be a variant's, passed on as it came.
    if (request.probe && error !== undefined && !isWhole) this.#noteMalformed(`the reply to ${request.method}`);
    const { isError, mode } = result ?? {};
    // Only what a check reads: a result may hold the model's words, or the user's.
    const reply = abridge(error ?? (isObject(result) ? { isError, mode } : (result ?? null)));
    Object.assign(request, { outcome: error ? "error" : "result", seconds: (ms - request.ms) / 1000, reply });
    if (request.probe === "call" || request.probe === "read") request.outline = outline(result);
    if (request.probe || /^(ui|sampling)\//.test(request.method)) this.onNews();
  }

  /** @param {import("./message-log.js").Entry} entry */
  #hear(entry) {
    const { id, method, params } = entry.message;
    // A view takes it for a request, which it has no handler for.
    if (id !== undefined && method.includes("notifications/")) return this.#noteMalformed(`${method} with an id`);
    const isAboutCall = method.startsWith("ui/notifications/tool-");
    if (isAboutCall && isEcho(params)) {
      this.echoes = true;
      return;
    }
    const hasSecondInput = this.heard.some((each) => each.method === INPUT && each.afterCall);
    const afterCall =
      isAboutCall &&
      this.hasCalled &&
      ((this.first.has(INPUT) && method !== RESULT && method !== CANCELLED) || this.hasOutcome || hasSecondInput);
    const keys = method === CONTEXT_CHANGED && isObject(params) ? Object.keys(params).slice(0, 20) : [];
    const changes = keys.map((key) => [word(key), key === "displayMode" ? abridge(params[key]) : null]);
    const message = {
      method: word(method),
      early: this.#initializedAt === undefined,
      afterCall,
      params: Object.fromEntries(changes.filter(([key]) => params[key] !== undefined)),
    };
    if (isAboutCall && !afterCall && !this.first.has(method)) this.first.set(method, entry);
    // Repeats of anything but the input and the result say nothing new, unless the input has come in between.
    const since = Math.max(
      0,
      this.heard.findLastIndex((each) => each.method === INPUT),
    );
    const isRepeat = this.heard.slice(since).some((each) => JSON.stringify(each) === JSON.stringify(message));
    const isCounted = (method === INPUT || method === RESULT) && !afterCall;
    const isFirst = this.first.get(method) === entry || method === "ui/resource-teardown";
    if ((isRepeat && !isCounted) || (this.heard.length >= MOST_MESSAGES && !isFirst)) return;
    this.heard.push(message);
    if ((isAboutCall && !afterCall) || "displayMode" in message.params) this.onNews();
  }

  /** @param {import("./message-log.js").Entry} entry */
  #ignored({ message, note }) {
    if (note === "answers no open request") this.strayReplies++;
    // A host may post other things too, such as the messages of an API of its own.
    const isAttempt =
      isObject(message) && ("jsonrpc" in message || /^(ui|notifications)\//.test(brief(message.method)));
    if (isAttempt && /JSON-RPC|no method/.test(note ?? "")) this.#noteMalformed(message.method ?? "a reply");
  }

  /** @param {unknown} what */
  #noteMalformed(what) {
    if (this.malformed.size < 10) this.malformed.add(word(what));
  }
}
