import { isVisibleTo } from "./client/listing.js";
import { clearNotices, fail, warn } from "./page/notices.js";
import { clearPanels, showInput, showProgress, showResult } from "./page/panels.js";
import { setStatus } from "./page/status.js";
import { parseArguments } from "./page/template.js";
import { asProblem, Cancelled, Problem } from "./problem.js";
import { quote } from "./values.js";
import { explainLink, linkedView, readView } from "./view/resource.js";
import { View } from "./view/view.js";

/** @import { Json } from "./values.js" */
/** @import { Server } from "./client/server.js" */
/** @import { Call } from "./view/view.js" */

/** The current tool call on one connection, and its view. */
export class Stage {
  /** @type {View | undefined} */
  view;
  #calling = new AbortController();
  #mounting = new AbortController();

  /** @param {Server} server */
  constructor(server) {
    this.server = server;
  }

  /**
   * Calls a tool as a model would, and mounts its view meanwhile.
   * @param {string} name
   * @param {string} argumentText
   * @param {boolean} justListed whether the list of tools was fetched for this very call
   */
  async call(name, argumentText, justListed) {
    this.cancel("Another call took its place.");
    this.#calling = new AbortController();
    const { signal } = this.#calling;
    /** @type {Call} */
    const call = {};
    try {
      setStatus({ call: "running", calls: String(Number(document.documentElement.dataset.calls) + 1) });
      call.args = parseArguments(argumentText);
      await this.#clear();
      if (!justListed) await this.server.loadTools(signal);
      const tool = callableByModel(this.server.tools.get(name), name);
      call.toolInfo = { tool };
      explainLink(tool);
      if (linkedView(tool) !== undefined) this.#mount(linkedView(tool), call);
      const result = await this.#send(tool, call, signal);
      explainResultLink(result, tool);
      showResult(result);
      this.#conclude(call, { result });
      setStatus({ call: result.isError ? "tool-error" : "result" });
    } catch (thrown) {
      if (signal !== this.#calling.signal || this.server.client.closed.aborted) return;
      const problem = asProblem(signal.aborted ? signal.reason : thrown);
      this.#conclude(call, { reason: problem.message });
      if (problem instanceof Cancelled) setStatus({ call: "cancelled" });
      else fail("call", call.toolInfo ? "failed" : "refused", problem);
    }
  }

  /**
   * Mounts a view with no call, so it gets neither input nor result.
   * @param {string} uri
   */
  mountAlone(uri) {
    const tool = [...this.server.tools.values()].find((each) => linkedView(each) === uri);
    return this.#mount(uri, { toolInfo: tool && { tool } });
  }

  /** @param {string} reason */
  cancel(reason) {
    this.#calling.abort(new Cancelled(reason));
  }

  async closeView() {
    this.#mounting.abort(new Cancelled("The view was closed."));
    if (this.view) await this.view.close();
    else setStatus({ view: "none" });
  }

  /** What the old view does as it closes must not show as the new one's. */
  async #clear() {
    const knownFault = this.view?.teardownFault;
    await this.closeView();
    clearNotices();
    if (this.view?.teardownFault !== knownFault) {
      warn(`About the previous view, as it was closed for this call: ${this.view?.teardownFault}`);
    }
    this.view = undefined;
    clearPanels();
    setStatus({ view: "none", handshake: "none", delivered: "none" });
  }

  /**
   * @param {Json} tool
   * @param {Call} call
   * @param {AbortSignal} signal
   */
  #send(tool, call, signal) {
    const params = { name: tool.name, arguments: call.args };
    showInput(params);
    const onSent = (/** @type {number} */ id) => Object.assign(call, { toolInfo: { id, tool } });
    return this.server.callTool(tool, params, { signal, onSent, onProgress: progressWatcher() });
  }

  /**
   * @param {Call} call
   * @param {Call["outcome"]} outcome
   */
  #conclude(call, outcome) {
    call.outcome = outcome;
    this.view?.deliver();
  }

  /**
   * @param {unknown} uri
   * @param {Call} call
   */
  async #mount(uri, call) {
    this.#mounting = new AbortController();
    const { signal } = this.#mounting;
    setStatus({ view: "reading" });
    try {
      const resource = await readView(this.server, uri, signal);
      if (!signal.aborted) this.view = new View(this.server, resource, call);
    } catch (thrown) {
      if (!signal.aborted) fail("view", "refused", thrown);
    }
  }
}

/**
 * @param {Json | undefined} tool
 * @param {string} name
 */
function callableByModel(tool, name) {
  if (!tool) throw new Problem(`The server lists no usable tool ${quote(name)}.`, "A host calls only listed tools.");
  if (isVisibleTo(tool, "model")) return tool;
  throw new Problem(
    `The visibility of ${quote(name)} is ${quote(tool._meta.ui.visibility)}, so the model may not call it.`,
    'A host must keep a tool from the model unless its visibility includes "model".',
  );
}

function progressWatcher() {
  let highest = Number.NEGATIVE_INFINITY;
  return (/** @type {Json} */ update) => {
    if (typeof update.progress !== "number" || update.progress <= highest) {
      return warn("The server's progress did not increase.", "It must. A host ignores that update and keeps waiting.");
    }
    highest = update.progress;
    showProgress(update);
  };
}

/**
 * @param {Json} result
 * @param {Json} tool
 */
function explainResultLink(result, tool) {
  const uri = linkedView(result);
  if (uri === undefined || uri === linkedView(tool)) return;
  warn(`The result links the view ${quote(uri)}.`, "A host mounts only the view that the tool's definition links.");
}
