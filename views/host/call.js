import { clock } from "../common/clock.js";
import { byId } from "../common/dom.js";
import { isVisibleTo } from "./client/listing.js";
import { clearNotices, fail, warn } from "./page/notices.js";
import { options } from "./page/options.js";
import { clearPanels, showCaption, showInput, showProgress, showResult } from "./page/panels.js";
import { setStatus } from "./page/status.js";
import { asProblem, Cancelled, Problem } from "./problem.js";
import { quote } from "./values.js";
import { explainLink, linkedView, readView } from "./view/resource.js";
import { View } from "./view/view.js";

/** @import { Json } from "./values.js" */
/** @import { Server } from "./client/server.js" */
/** @import { Call } from "./view/view.js" */

/** The current tool call, and its view. */
export class Stage {
  /** @type {View | undefined} */
  view;
  #calling = new AbortController();
  #mounting = new AbortController();
  /** @type {{uri: string, html: string} | undefined} */
  #lastRead;

  /**
   * The arguments that `read` gives. If it throws, the call is refused, and the view and the result stay.
   * @param {() => Json} read
   */
  readArguments(read) {
    try {
      return read();
    } catch (thrown) {
      countCall();
      fail("call", "refused", new Problem(asProblem(thrown).message, "Nothing was sent."));
    }
  }

  /**
   * Calls a tool as a model would, and mounts its view meanwhile.
   * @param {Server} server
   * @param {string} name
   * @param {Json} args
   * @param {boolean} justListed whether the list of tools was fetched for this very call
   */
  async call(server, name, args, justListed) {
    this.cancel("Another call replaced it.");
    this.#calling = new AbortController();
    const { signal } = this.#calling;
    /** @type {Call} */
    const call = { args };
    try {
      setStatus({ call: "running" });
      const number = countCall();
      await this.#clear();
      signal.throwIfAborted();
      showCaption(`Call ${number}: ${name} at ${clock()}, ${server.client.era} era${endpointNote(server)}`);
      if (!justListed) await server.loadTools(signal);
      const tool = callableByModel(server.tools.get(name), name);
      call.toolInfo = { tool };
      explainLink(tool);
      if (linkedView(tool) !== undefined) this.#mount(server, linkedView(tool), call);
      const result = await send(server, tool, call, signal);
      explainResultLink(result, tool);
      showResult(result);
      this.#conclude(call, { result });
      setStatus({ call: result.isError ? "tool-error" : "result" });
    } catch (thrown) {
      if (signal !== this.#calling.signal) return;
      const problem = asProblem(signal.aborted ? signal.reason : thrown);
      this.#conclude(call, { reason: problem.message });
      if (problem instanceof Cancelled) setStatus({ call: "cancelled" });
      else fail("call", call.toolInfo ? "failed" : "refused", problem);
    }
  }

  /**
   * Mounts a view with no call, so it gets neither input nor result.
   * @param {Server} server
   * @param {string} uri
   */
  async mountAlone(server, uri) {
    setStatus({ view: "reading" });
    await this.#clear();
    const tool = [...server.tools.values()].find((each) => linkedView(each) === uri);
    return this.#mount(server, uri, { toolInfo: tool && { tool } });
  }

  /** @param {string} reason */
  cancel(reason) {
    this.#calling.abort(new Cancelled(reason));
  }

  /** Ends the call, and empties the page. */
  async reset() {
    this.cancel("The host is reconnecting.");
    await this.#clear();
    this.#calling = new AbortController();
    setStatus({ call: "idle" });
  }

  async closeView() {
    this.#mounting.abort(new Cancelled("The view was closed."));
    if (this.view) await this.view.close();
    else setStatus({ view: "none" });
  }

  /** What the old view does as it closes must not show as the new one's. */
  async #clear() {
    const { view } = this;
    const knownFault = view?.teardownFault;
    await this.closeView();
    clearNotices();
    if (view?.teardownFault !== knownFault) warn(`About the previous view, as it was closed: ${view?.teardownFault}`);
    this.view = undefined;
    clearPanels();
    setStatus({ view: "none", handshake: "none", delivered: "none" });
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
   * @param {Server} server
   * @param {unknown} uri
   * @param {Call} call
   */
  async #mount(server, uri, call) {
    this.#mounting = new AbortController();
    const { signal } = this.#mounting;
    setStatus({ view: "reading" });
    try {
      const resource = await readView(server, uri, signal);
      if (signal.aborted) return;
      this.view = new View(server, resource, call);
      const comparison = resource.html === this.#lastRead?.html ? ", the same HTML as before" : ", with new HTML";
      byId("view-source").textContent = `${uri}, mounted at ${clock()}${uri === this.#lastRead?.uri ? comparison : ""}`;
      this.#lastRead = resource;
    } catch (thrown) {
      if (!signal.aborted) fail("view", "refused", thrown);
    }
  }
}

function countCall() {
  const calls = Number(document.documentElement.dataset.calls) + 1;
  setStatus({ calls: String(calls) });
  return calls;
}

/** @param {Server} server */
function endpointNote(server) {
  return options.target === null ? `, ${server.client.transport.endpoint}` : "";
}

/**
 * @param {Server} server
 * @param {Json} tool
 * @param {Call} call
 * @param {AbortSignal} signal
 */
function send(server, tool, call, signal) {
  const params = { name: tool.name, arguments: call.args };
  showInput(params);
  const onSent = (/** @type {number} */ id) => Object.assign(call, { toolInfo: { id, tool } });
  return server.callTool(tool, params, { signal, onSent, onProgress: progressWatcher() });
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
    'A host must hide a tool from the model unless its visibility includes "model".',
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
