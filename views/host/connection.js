import { clock } from "../common/clock.js";
import { byId } from "../common/dom.js";
import { Stage } from "./call.js";
import { Client } from "./client/client.js";
import { Server } from "./client/server.js";
import { fields, offerTools } from "./page/form.js";
import { logNote } from "./page/log.js";
import { banner, clearNotices, fail, keepNotices, warn } from "./page/notices.js";
import { endpointPath, options } from "./page/options.js";
import { showLogMessage } from "./page/panels.js";
import { lastOutput } from "./page/server-output.js";
import { setStatus } from "./page/status.js";
import { Problem, TimedOut, Unreachable } from "./problem.js";
import { quote } from "./values.js";

/** @typedef {(server: Server) => unknown} Action what to do once the connection is up */

const SLOW_SECONDS = 3;

/** The page's one connection, which it replaces as often as it is asked to. */
export class Connection {
  stage = new Stage();
  /** @type {Server | undefined} */
  server;
  /** Counts attempts, so that an old one can tell that it is out of date. */
  attempts = 0;
  /** Whether the last attempt failed for want of any response. */
  isUnreachable = false;
  #settings = "";

  get status() {
    return document.documentElement.dataset.connection;
  }

  /** Whether it is up, with the endpoint and the era that the form shows. */
  get isCurrent() {
    return this.status === "connected" && this.#settings === formSettings();
  }

  /**
   * Starts afresh, with the endpoint and the era that the form shows.
   * @param {Action} [action]
   */
  async open(action) {
    const attempt = this.#begin();
    await this.stage.reset();
    if (attempt !== this.attempts) return;
    this.server?.client.close();
    clearNotices(0);
    this.#settings = formSettings();
    await this.#connect(attempt, (server) => {
      if (!fields.tool.options.length) explainNoTools(server.client);
      keepNotices();
      action?.(server);
    });
  }

  /** Connects again to a server that has come back. The view and the result stay. */
  async resume() {
    const attempt = this.#begin();
    this.stage.cancel("The server has restarted.");
    this.server?.client.close();
    await this.#connect(attempt, (server) => {
      if (this.stage.view) this.stage.view.server = server;
      logNote("The server is back, and the host has connected again.");
    });
  }

  /**
   * What is on the page stays.
   * @param {Problem} problem
   */
  lose(problem) {
    this.server?.stopListening();
    fail("connection", "failed", problem);
  }

  close() {
    this.stage.closeView();
    this.server?.client.close();
  }

  #begin() {
    setStatus({ connection: "connecting", era: "" });
    byId("server").textContent = "";
    this.isUnreachable = false;
    return ++this.attempts;
  }

  /**
   * @param {number} attempt
   * @param {(server: Server) => void} then
   */
  async #connect(attempt, then) {
    const waiting = setInterval(waitingNotice(), 1000);
    try {
      const [endpoint, era] = JSON.parse(this.#settings);
      if (!era) throw new Problem(`The era ${quote(options.era)} is neither "modern" nor "legacy".`);
      const server = this.#serverAt(endpointPath(endpoint));
      await server.client.connect(era);
      if (!document.hidden) server.startListening();
      await server.loadTools();
      if (attempt !== this.attempts) return;
      describe(server.client);
      then(server);
      setStatus({ connection: "connected" });
    } catch (thrown) {
      if (attempt !== this.attempts) return;
      this.server?.client.close();
      this.isUnreachable = thrown instanceof Unreachable;
      fail("connection", "failed", thrown instanceof TimedOut && options.isStdio ? silentCommand(thrown) : thrown);
    } finally {
      clearInterval(waiting);
    }
  }

  /** @param {string} endpoint */
  #serverAt(endpoint) {
    const server = new Server(new Client(endpoint, options.seconds));
    server.onTools = () => offerTools(server.tools);
    server.onListChanged = (method) => this.stage.view?.notify(method, {});
    server.onLog = (params) => showLogMessage("server", params);
    this.server = server;
    return server;
  }
}

function formSettings() {
  return JSON.stringify([fields.endpoint.value.trim(), fields.era.value]);
}

/** To be called each second. */
function waitingNotice() {
  let [seconds, shown] = [0, ""];
  return () => {
    const output = options.isStdio && !options.unattended ? lastOutput() : "";
    if (++seconds < SLOW_SECONDS || (seconds > SLOW_SECONDS && output === shown)) return;
    shown = output;
    byId("connection-problem").replaceChildren(banner("info", "The server has not answered yet.", output));
  };
}

/** @param {Problem} timeout */
function silentCommand({ message }) {
  return new Problem(
    `The command runs, but does not answer on stdio: ${message} ${options.unattended ? "" : lastOutput()}`,
    "Many servers need a flag such as --stdio. If this one serves HTTP, preview its URL. " +
      "If it is only slow to start, add &timeout=120 to this page's address.",
  );
}

/** @param {Client} client */
function describe({ serverName, transport, era }) {
  byId("server").textContent = `${serverName} · ${era}, ${transport.version} · connected at ${clock()}`;
  setStatus({ era });
}

/** @param {Client} client */
function explainNoTools({ capabilities }) {
  if (capabilities.tools) warn("The server lists no tool that a model may call.", "The Model panel names hidden ones.");
  else warn("The server does not declare the tools capability.", "A host does not ask it for tools.");
}
