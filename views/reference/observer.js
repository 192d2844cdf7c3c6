// Notes what the host does, from the log of raw messages. It sends nothing and judges nothing.
import { brief, isObject } from "../common/json-text.js";
import { Calls, INPUT, RESULT } from "./calls.js";
import { isEcho } from "./echo.js";
import { outline } from "./outline.js";
import { abridge, word } from "./report-values.js";

/** Marks a request that the view makes unasked. */
export const PROBE_KEY = "debug-server/probe";
const CANCELLED = "ui/notifications/tool-cancelled";
const CONTEXT_CHANGED = "ui/notifications/host-context-changed";
const READ_BY_CHECKS = /^ui\/(notifications\/(tool|sandbox)-|resource-teardown)/;

const MOST_MESSAGES = 60;

/**
 * Requests with the same value here tell the checks the same.
 * @param {any} request
 */
const meaningOf = ({ method, probe, outcome, reply, mode, modes, subject }) =>
  JSON.stringify([method, probe, outcome, reply?.code, reply?.isError, reply?.mode, modes && [mode, modes, subject]]);

export class Observer {
  mount = [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
  calls = new Calls();
  /** @type {{method: string, early: boolean, afterCall: boolean, params: object, times?: number}[]} Each kind once. */
  heard = [];
  /** How many messages `heard` had no room for. */
  omitted = 0;
  /** @type {Map<unknown, any>} The view's requests by id. Past the limit, repeats make room. */
  asked = new Map();
  /** @type {Set<string>} */
  malformed = new Set();
  strayReplies = 0;
  echoes = false;
  /** @type {Map<string, import("./message-log.js").Entry>} The first of each notification about the call. */
  first = new Map();
  /** Whether the view has called a tool that is no probe. A host may deliver that call as it did the first. */
  hasCalled = false;
  /** Called when there is something new to judge. */
  onNews = () => {};
  /** Called when a request that a person sent has its reply. */
  onClick = () => {};
  #host;
  /** @type {number | undefined} */
  #initializedAt;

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

  /** What the host says of the call that it mounted the view for. */
  toolInfo() {
    const { id, tool } = this.#host.context.toolInfo ?? {};
    return {
      tool: typeof tool?.name === "string" ? word(tool.name, 280) : undefined,
      id: id === undefined ? undefined : word(id),
    };
  }

  /** Before the probes run again. The server remembers the old ones, but cannot know that a reply never came. */
  forgetProbes() {
    for (const [id, { probe, outcome, method }] of this.asked) {
      const needsServer = /^(tools|resources)\//.test(method);
      if (probe && (outcome !== "none" || needsServer)) this.asked.delete(id);
    }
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
      omitted: this.omitted,
      asked: [...this.asked.values()].map(({ ms, ...request }) => ({ seconds: (now - ms) / 1000, ...request })),
      malformed: [...this.malformed],
      strayReplies: this.strayReplies,
      echoes: this.echoes,
    };
  }

  /** @param {import("./message-log.js").Entry} entry */
  #sent({ message: { id, method, params }, ms }) {
    if (method === "ui/notifications/initialized") this.#initializedAt ??= ms;
    const probe = params?._meta?.[PROBE_KEY];
    this.hasCalled ||= method === "tools/call" && !probe;
    const isOwnTraffic = method === "ui/initialize" || probe === "report" || probe === "lookup";
    if (id === undefined || typeof method !== "string" || isOwnTraffic) return;
    if (this.asked.size >= MOST_MESSAGES) this.#makeRoom();
    const { displayMode, availableDisplayModes } = params?.mode ? this.#host.context : /** @type {any} */ ({});
    const modes = params?.mode && { mode: abridge(displayMode ?? null), modes: abridge(availableDisplayModes ?? null) };
    const stateBytes = params?.state === undefined ? "" : new Blob([JSON.stringify(params.state)]).size;
    const subject = word(params?.name ?? params?.uri ?? params?.mode ?? stateBytes);
    this.asked.set(id, { method: word(method), subject, probe, outcome: "none", ms, ...modes });
  }

  /** Drops the oldest request that a later one repeats, or else the oldest that is no probe. */
  #makeRoom() {
    const requests = [...this.asked];
    const meanings = requests.map(([, request]) => meaningOf(request));
    const isRepeated = (/** @type {unknown} */ _, /** @type {number} */ index) =>
      meanings.includes(meanings[index], index + 1);
    const [id] = requests.find(isRepeated) ?? requests.find(([, { probe }]) => !probe) ?? requests[0];
    this.asked.delete(id);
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
    if (!request.probe) this.onClick();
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
    const isFirst = isAboutCall && !afterCall && !this.first.has(method);
    if (isFirst) this.first.set(method, entry);
    if (method === INPUT || method === RESULT) this.calls.deliver(entry, isFirst);
    this.#keep(message);
  }

  /** @param {Observer["heard"][number]} message */
  #keep(message) {
    const { method, early, afterCall, params } = message;
    // The checks look at what came before the input, and at what came after it.
    const since = this.heard.findIndex((each) => each.method === INPUT && !each.afterCall);
    const text = JSON.stringify(message);
    const same = this.heard.slice(Math.max(0, since)).find(({ times: _, ...each }) => JSON.stringify(each) === text);
    const isNeeded = early || READ_BY_CHECKS.test(method) || "displayMode" in params;
    if (same && (afterCall || (method !== INPUT && method !== RESULT))) return;
    if (same) same.times = (same.times ?? 1) + 1;
    else if (this.heard.length < MOST_MESSAGES * (isNeeded ? 2 : 1)) this.heard.push(message);
    else if (this.omitted++) return;
    this.onNews();
  }

  /** @param {import("./message-log.js").Entry} entry */
  #ignored({ message, note }) {
    if (note === "answers no open request" && !this.strayReplies++) this.onNews();
    // A host may post other things too, such as the messages of an API of its own.
    const isAttempt =
      isObject(message) && ("jsonrpc" in message || /^(ui|notifications)\//.test(brief(message.method)));
    if (isAttempt && /JSON-RPC|no method/.test(note ?? "")) this.#noteMalformed(message.method ?? "a reply");
  }

  /** @param {unknown} what */
  #noteMalformed(what) {
    if (this.malformed.size >= 10 || this.malformed.has(word(what))) return;
    this.malformed.add(word(what));
    this.onNews();
  }
}
