import { pause } from "../../common/pause.js";
import { HEADER_MISMATCH } from "../../common/spec.js";
import { warn } from "../page/notices.js";
import { asProblem, Cancelled, RemoteError, Unreachable } from "../problem.js";
import { checkToolResult } from "../results.js";
import { parameterHeaders } from "./headers.js";
import { listen, reviewAcknowledgement } from "./listener.js";
import { allPages, usableTools } from "./listing.js";

/** @import { Json } from "../values.js" */
/** @import { Client, RequestOptions } from "./client.js" */

const RELIST_MILLISECONDS = 250;

/** What a host knows of a connected server: its lists and views, kept as fresh as the server says they are. */
export class Server {
  /** @type {Map<string, Json>} */
  tools = new Map();
  onTools = () => {};
  /** @type {(method: string) => void} */
  onListChanged = () => {};
  /** @type {(params: Json) => void} */
  onLog = () => {};
  /** @type {Map<string, {result: Json, staleAt: number}>} */
  #cache = new Map();
  #listening = new AbortController();
  #relisting = false;
  #changes = 0;

  /** @param {Client} client */
  constructor(client) {
    this.client = client;
    client.onNotification = ({ method, params = {} }) => {
      if (method === "notifications/message") this.onLog(params);
      if (method === "notifications/progress") {
        warn("The server sent progress whose token names no request on its stream.", "A host ignores it.");
      }
      if (method === "notifications/subscriptions/acknowledged") reviewAcknowledgement(client, params);
      if (method === "notifications/tools/list_changed") this.#toolsChanged();
      if (method === "notifications/resources/list_changed") this.#resourcesChanged();
    };
    client.onNewSession = () => this.resumeListening();
  }

  startListening() {
    this.stopListening();
    this.#listening = new AbortController();
    listen(this.client, AbortSignal.any([this.client.closed, this.#listening.signal]), () => this.#catchUp());
  }

  stopListening() {
    this.#listening.abort(new Cancelled("The host stopped listening."));
  }

  resumeListening() {
    this.startListening();
    this.#catchUp();
  }

  forgetAll() {
    this.#cache.clear();
  }

  /** @param {AbortSignal} [signal] */
  async loadTools(signal) {
    const listed = this.client.capabilities.tools ? await this.#list("tools", signal) : [];
    this.tools = usableTools(listed, this.client.era === "modern");
    this.onTools();
  }

  /**
   * The entry for `uri` in `resources/list`. A view need not be listed, so a failure here is not fatal.
   * @param {string} uri
   * @param {AbortSignal} signal
   */
  async listedResource(uri, signal) {
    if (!this.client.capabilities.resources) return undefined;
    try {
      return (await this.#list("resources", signal)).find((resource) => resource?.uri === uri);
    } catch (thrown) {
      signal.throwIfAborted();
      warn(`resources/list failed. ${asProblem(thrown).message}`, "A host continues without the listing's metadata.");
    }
  }

  /**
   * @param {string} uri
   * @param {AbortSignal} signal
   */
  readResource(uri, signal) {
    return this.#cached("resources/read", { uri }, signal);
  }

  /**
   * @param {Json} tool
   * @param {Json} params
   * @param {RequestOptions} options
   */
  async callTool(tool, params, options) {
    /** @param {Json} definition */
    const attempt = async (definition) => {
      const headers = parameterHeaders(definition, params.arguments ?? {});
      const { result } = await this.client.request("tools/call", params, { ...options, headers });
      await checkToolResult(result, definition, this.client.era, options.signal);
      return result;
    };
    try {
      return await attempt(tool);
    } catch (thrown) {
      // In the legacy era that code is the server's own, and the tool may have run.
      const isMismatch = thrown instanceof RemoteError && thrown.error.code === HEADER_MISMATCH;
      if (!isMismatch || this.client.era === "legacy") throw thrown;
      this.#forget("tools/");
      await this.loadTools(options.signal);
      return attempt(this.tools.get(tool.name) ?? tool);
    }
  }

  /**
   * @param {"tools" | "resources"} field
   * @param {AbortSignal} [signal]
   */
  async #list(field, signal) {
    const fetchAll = () => allPages(field, (params) => this.#cached(`${field}/list`, params, signal));
    const kept = [...this.#cache.keys()].filter((key) => key.startsWith(`${field}/list`));
    try {
      return await fetchAll();
    } catch (thrown) {
      if (!(thrown instanceof RemoteError && kept.length)) throw thrown;
      // The cursor in a kept page may have expired.
      for (const key of kept) this.#cache.delete(key);
      return fetchAll();
    }
  }

  /**
   * @param {string} method
   * @param {Json} params
   * @param {AbortSignal} [signal]
   */
  async #cached(method, params, signal) {
    const key = `${method} ${JSON.stringify(params)}`;
    const kept = this.#cache.get(key);
    if (kept && performance.now() < kept.staleAt) return kept.result;
    const changesBefore = this.#changes;
    const { result, cacheable } = await this.client.request(method, params, { signal });
    if (cacheable && freshFor(result) && changesBefore === this.#changes) {
      this.#cache.set(key, { result, staleAt: performance.now() + freshFor(result) });
    }
    return result;
  }

  /** @param {string} prefix */
  #forget(prefix) {
    this.#changes++;
    for (const key of this.#cache.keys()) if (key.startsWith(prefix)) this.#cache.delete(key);
  }

  #catchUp() {
    this.#forget("resources/");
    this.#toolsChanged();
  }

  #resourcesChanged() {
    this.#forget("resources/");
    this.onListChanged("notifications/resources/list_changed");
  }

  /** A burst of announcements costs one listing. */
  async #toolsChanged() {
    this.#forget("tools/");
    if (this.#relisting) return;
    this.#relisting = true;
    try {
      for (let seen; seen !== this.#changes; await pause(RELIST_MILLISECONDS, this.client.closed)) {
        seen = this.#changes;
        const before = JSON.stringify([...this.tools.values()]);
        await this.loadTools();
        if (before !== JSON.stringify([...this.tools.values()])) this.onListChanged("notifications/tools/list_changed");
      }
    } catch (thrown) {
      // The page reports a stopped server once, as the connection's state.
      if (this.client.closed.aborted || thrown instanceof Unreachable) return;
      warn(`The tools could not be listed again. ${asProblem(thrown).message}`, "A host keeps the list that it had.");
    } finally {
      this.#relisting = false;
    }
  }
}

/**
 * A missing or negative `ttlMs` means stale at once.
 * @param {Json} result
 */
function freshFor({ ttlMs }) {
  return typeof ttlMs === "number" ? Math.max(ttlMs, 0) : 0;
}
