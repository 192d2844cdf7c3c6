import { brief, isObject } from "../../common/json-text.js";
import {
  APPS_VERSION,
  DISPLAY_MODES,
  INVALID_PARAMS,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  SANDBOX_PREFIX,
} from "../../common/spec.js";
import { HOST_INFO } from "../client/negotiation.js";
import { LIMITS } from "../limits.js";
import { showInConsole } from "../page/console.js";
import { fail, warn } from "../page/notices.js";
import { options } from "../page/options.js";
import { showLogMessage } from "../page/panels.js";
import { setStatus } from "../page/status.js";
import { asProblem, Problem, Refusal, RemoteError } from "../problem.js";
import { quote } from "../values.js";
import { Bridge } from "./bridge.js";
import { changedFields, hostContext } from "./context.js";
import { createFrame, grantedPermissions, sandboxUnreachable } from "./frame.js";
import { Layout } from "./layout.js";
import { answerView, hostCapabilities } from "./requests.js";
import { savedState } from "./state.js";
import { ViewTools } from "./tools.js";
import { reportIncident, reportPolicy } from "./trouble.js";

/** @import { Json } from "../values.js" */
/** @import { Server } from "../client/server.js" */
/** @import { ViewResource } from "./resource.js" */
/** @typedef {{result: Json} | {reason: string}} Outcome */
/** @typedef {{toolInfo?: Json, args?: Json, outcome?: Outcome}} Call what a view is told; each part as it is known */

const AFTER_LOAD_MILLISECONDS = 4000;

/** One mounted view, from the sandbox's first word to teardown. */
export class View {
  #loaded = false;
  #initialized = false;
  #inputSent = false;
  #outcomeSent = false;
  #timer = 0;
  /** @type {Json | undefined} the params of `ui/initialize` */
  #app;
  /** @type {Json} the context as the view knows it */
  #context = {};
  /** @type {ViewTools | undefined} */
  #tools;
  /** @type {Promise<void> | undefined} */
  #closing;
  /** What went wrong when it was told of its teardown, if anything. */
  teardownFault = "";

  /**
   * @param {Server} server
   * @param {ViewResource} resource
   * @param {Call} call
   */
  constructor(server, resource, call) {
    this.server = server;
    this.resource = resource;
    this.call = call;
    this.sandbox = { permissions: grantedPermissions(resource.meta), csp: {} };
    const frame = createFrame(resource.meta);
    this.bridge = new Bridge(frame, this);
    this.layout = new Layout(frame, resource.meta, () => this.syncContext());
    setStatus({ view: "loading" });
    this.#expectSandbox(LIMITS.sandboxSeconds * 1000);
    // A frame that cannot connect still loads, with the browser's error page.
    frame.addEventListener("load", () => this.#loaded || this.#expectSandbox(AFTER_LOAD_MILLISECONDS), { once: true });
  }

  /**
   * A host says nothing to a view before `initialized`.
   * @param {string} method
   * @param {Json} params
   */
  notify(method, params) {
    if (this.#initialized) this.bridge.notify(method, params);
  }

  /** Sends what the view has not yet had of its call: the input once, then one result or one cancellation. */
  deliver() {
    if (!this.#initialized || this.#closing) return;
    const { args, outcome } = this.call;
    if (args && !this.#inputSent) this.#sendInput(args);
    if (!outcome || this.#outcomeSent) return;
    this.#outcomeSent = true;
    if ("result" in outcome) this.#sendResult(outcome.result);
    else this.#sendCancellation(outcome.reason);
  }

  /** Tells the view which fields of the host context have changed. */
  syncContext() {
    if (!this.#initialized) return;
    const context = hostContext(this.call.toolInfo, this.layout);
    const changes = changedFields(this.#context, context);
    this.#context = context;
    if (Object.keys(changes).length) this.notify("ui/notifications/host-context-changed", changes);
  }

  /**
   * Switches if both sides support the mode, and returns the mode in force either way.
   * @param {string} mode
   */
  switchMode(mode) {
    if (this.#supportedModes().includes(mode)) this.layout.show(mode);
    this.syncContext();
    return this.layout.mode;
  }

  close() {
    this.#closing ??= this.#announceTeardown().then(() => this.#remove());
    return this.#closing;
  }

  /**
   * @param {string} method
   * @param {Json} params
   * @param {AbortSignal} signal
   */
  onRequest(method, params, signal) {
    if (method === "ping") return {};
    if (method === "ui/initialize") return this.#initialize(params);
    if (!this.#app) throw new Refusal(INVALID_REQUEST, "A view's first request must be ui/initialize.");
    return answerView(this, method, params, signal);
  }

  /**
   * @param {string} method
   * @param {Json} params
   */
  onNotification(method, params) {
    if (method === `${SANDBOX_PREFIX}policy`) this.#takePolicy(params);
    else if (method === `${SANDBOX_PREFIX}proxy-ready`) this.#sendResource();
    else if (method === `${SANDBOX_PREFIX}incident`) reportIncident(params);
    else if (method === `${SANDBOX_PREFIX}console`) showInConsole({ level: "info", summary: brief(params.text, 4000) });
    else if (method === "ui/notifications/initialized") this.#becomeReady();
    else if (method === "ui/notifications/size-changed") this.layout.followHeight(params.height);
    else if (method === "ui/notifications/request-teardown") this.close();
    else if (method === "notifications/message") showLogMessage("view", params);
    else if (method === "notifications/tools/list_changed") this.#tools?.refresh();
    else if (method !== "notifications/progress") {
      warn(
        `The view sent ${quote(method)}, which is not an MCP Apps notification.`,
        "A host ignores it.",
        "bad-message",
      );
    }
  }

  /** @param {number} milliseconds */
  #expectSandbox(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#remove();
      fail("view", "unreachable", sandboxUnreachable());
    }, milliseconds);
  }

  /** @param {Json} policy */
  #takePolicy(policy) {
    if (this.#loaded) return;
    this.sandbox.csp = policy.approved;
    reportPolicy(this.resource.uri, policy);
  }

  /** Only once: a view could reload the proxy with a looser policy, and ask for its HTML again. */
  #sendResource() {
    if (this.#loaded) return;
    this.#loaded = true;
    this.bridge.notify(`${SANDBOX_PREFIX}resource-ready`, { html: this.resource.html, ...this.sandbox });
    setStatus({ handshake: "loaded" });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => fail("view", "stalled", this.#stall()), LIMITS.handshakeSeconds * 1000);
  }

  #stall() {
    const missing = this.#app ? "ui/notifications/initialized" : "a valid ui/initialize";
    return new Problem(
      `The view has not sent ${missing} after ${LIMITS.handshakeSeconds} s.`,
      "Until the handshake is complete, a host must send it nothing, so it has no input and no result.",
    );
  }

  /** @param {Json} params */
  #initialize(params) {
    requireHandshakeParams(params);
    if (this.#app)
      warn(
        "The view sent ui/initialize again.",
        "A host answers, but sends the input and result once.",
        "handshake-twice",
      );
    else setStatus({ handshake: "initialize" });
    const isFirst = !this.#app;
    this.#app = params;
    if (isFirst && !options.startsInline) this.#startInPreferredMode();
    this.#context = hostContext(this.call.toolInfo, this.layout);
    return {
      protocolVersion: APPS_VERSION,
      hostInfo: HOST_INFO,
      hostCapabilities: hostCapabilities(this),
      hostContext: { ...this.#context, viewState: savedState(this) },
    };
  }

  #becomeReady() {
    if (!this.#app) {
      return warn("The view sent ui/notifications/initialized before a valid ui/initialize.", "A host ignores it.");
    }
    if (this.#initialized || this.#closing) return;
    this.#initialized = true;
    clearTimeout(this.#timer);
    setStatus({ view: "ready", handshake: "initialized" });
    this.#offerModes();
    this.deliver();
    this.syncContext();
    if (this.#app.appCapabilities.tools) this.#tools = new ViewTools(this.bridge, this.#app.appInfo);
    this.#tools?.refresh();
  }

  #startInPreferredMode() {
    const mode = this.resource.meta.preferredDisplayMode;
    if (!this.#supportedModes().includes(mode)) return;
    // The way back must be there even if the handshake never ends.
    this.#offerModes();
    this.layout.show(mode);
  }

  #offerModes() {
    this.layout.offerModes(this.#supportedModes(), (mode) => this.switchMode(mode));
  }

  /** The user can always go back to inline. */
  #supportedModes() {
    const declared = this.resource.meta.availableDisplayModes ?? this.#app?.appCapabilities.availableDisplayModes;
    return DISPLAY_MODES.filter((mode) => mode === "inline" || !Array.isArray(declared) || declared.includes(mode));
  }

  /** @param {Json} args */
  #sendInput(args) {
    this.#inputSent = true;
    this.notify("ui/notifications/tool-input", { arguments: args });
    setStatus({ delivered: "input" });
  }

  /** @param {Json} result */
  #sendResult(result) {
    this.notify("ui/notifications/tool-result", result);
    setStatus({ delivered: "result" });
  }

  /** @param {string} reason */
  #sendCancellation(reason) {
    this.notify("ui/notifications/tool-cancelled", { reason });
    setStatus({ delivered: "cancelled" });
  }

  async #announceTeardown() {
    if (!this.#initialized) return;
    setStatus({ view: "closing" });
    try {
      await this.bridge.request("ui/resource-teardown", {}, LIMITS.teardownSeconds);
    } catch (thrown) {
      // The SDK answers so for a view that has nothing to clean up.
      if (thrown instanceof RemoteError && thrown.error.code === METHOD_NOT_FOUND) return;
      this.teardownFault = asProblem(thrown).message;
      warn(
        this.teardownFault,
        "A host waits a short while for the answer to teardown, then removes the view.",
        thrown instanceof RemoteError ? "" : "teardown-unanswered",
      );
    }
  }

  #remove() {
    clearTimeout(this.#timer);
    this.#initialized = false;
    this.bridge.close();
    this.#tools?.close();
    this.layout.remove();
    setStatus({ view: "closed" });
  }
}

/** @param {Json} params */
function requireHandshakeParams({ appInfo, appCapabilities, protocolVersion, clientInfo }) {
  const missing = [
    !(typeof appInfo?.name === "string" && typeof appInfo.version === "string") && "appInfo (with name and version)",
    !isObject(appCapabilities) && "appCapabilities",
    typeof protocolVersion !== "string" && "protocolVersion",
  ].filter(Boolean);
  if (!missing.length) return;
  const advice = clientInfo ? "It sent clientInfo, as in core MCP. Hosts built on the SDK refuse that too." : "";
  throw new Refusal(INVALID_PARAMS, `It lacks ${missing.join(" and ")}.`, advice);
}
