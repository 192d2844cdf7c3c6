import { byId } from "../common/dom.js";
import { Stage } from "./call.js";
import { Client } from "./client/client.js";
import { Server } from "./client/server.js";
import { fields, offerTools, startArguments } from "./page/form.js";
import { clearNotices, fail, keepNotices, warn } from "./page/notices.js";
import { endpointPath, options } from "./page/options.js";
import { clearPanels, selectPanel, showLogMessage } from "./page/panels.js";
import { setStatus } from "./page/status.js";
import { Problem } from "./problem.js";
import { quote } from "./values.js";

const root = document.documentElement;
/** @type {Stage | undefined} */
let stage;

/** Replaces the connection, and returns the new one's stage if it came up. */
async function connect() {
  setStatus({ connection: "connecting" });
  await disconnect();
  /** @type {Stage | undefined} */
  let opened;
  try {
    if (!fields.era.value) throw new Problem(`The era ${quote(options.era)} is neither "modern" nor "legacy".`);
    const server = new Server(new Client(endpointPath(fields.endpoint.value.trim()), options.seconds));
    stage?.server.client.close();
    stage = opened = new Stage(server);
    server.onTools = () => offerTools(server.tools);
    server.onListChanged = (method) => opened?.view?.notify(method, {});
    server.onLog = (params) => showLogMessage("server", params);
    await server.client.connect(fields.era.value);
    if (!document.hidden) server.startListening();
    await server.loadTools();
    if (!fields.tool.options.length) explainNoTools(server.client);
    keepNotices();
    describe(server.client);
    return opened;
  } catch (thrown) {
    if (opened?.server.client.closed.aborted) return;
    opened?.server.client.close();
    fail("connection", "failed", thrown);
  }
}

async function disconnect() {
  stage?.cancel("The host is reconnecting.");
  await stage?.closeView();
  stage?.server.client.close();
  clearNotices(0);
  clearPanels();
  byId("server").textContent = "";
  setStatus({ era: "", call: "idle", view: "none", handshake: "none", delivered: "none" });
}

/** @param {Client} client */
function describe({ serverName, transport, era }) {
  byId("server").textContent = `${serverName} · ${era}, ${transport.version}`;
  setStatus({ era });
}

/** @param {Client} client */
function explainNoTools({ capabilities }) {
  if (capabilities.tools) warn("The server lists no tool that a model may call.", "The Model panel names hidden ones.");
  else warn("The server does not declare the tools capability.", "A host does not ask it for tools.");
}

/** Connects, and does what the page's address asks for. */
async function start() {
  const opened = await connect();
  if (!opened) return;
  const name = options.tool ?? fields.tool.value;
  fields.tool.value = name;
  startArguments(opened.server.tools.get(name));
  if (options.arguments !== null) fields.arguments.value = options.arguments;
  if (!options.trusted && (options.call || options.view)) waitForClick();
  else if (options.call) opened.call(name, fields.arguments.value, true);
  else if (options.view) opened.mountAlone(options.view);
  else if (fields.tool.value !== name) warn(`The model sees no tool ${quote(name)} on this server.`);
  setStatus({ connection: "connected" });
}

function waitForClick() {
  warn(
    "This link may have come from another site, so nothing has been called.",
    "Check the arguments, then press Call.",
  );
  setStatus({ call: "needs-click" });
}

/** @param {string} theme */
function setTheme(theme) {
  root.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  stage?.view?.syncContext();
}

/** A browser allows six connections to a server, so streams held by background tabs would starve the one in use. */
function listenWhileVisible() {
  if (root.dataset.connection !== "connected") return;
  if (document.hidden) stage?.server.stopListening();
  else stage?.server.resumeListening();
}

function leave() {
  stage?.closeView();
  stage?.server.client.close();
}

byId("connection").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await connect()) setStatus({ connection: "connected" });
});
byId("caller").addEventListener("submit", (event) => {
  event.preventDefault();
  if (root.dataset.connection === "connected") stage?.call(fields.tool.value, fields.arguments.value, false);
});
fields.arguments.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("call").click();
});
fields.tool.addEventListener("change", () => startArguments(stage?.server.tools.get(fields.tool.value)));
byId("cancel").addEventListener("click", () => stage?.cancel("The user cancelled the call."));
byId("teardown").addEventListener("click", () => stage?.closeView());
byId("theme").addEventListener("click", () => setTheme(root.dataset.theme === "dark" ? "light" : "dark"));
for (const tab of byId("tabs").querySelectorAll("button")) tab.addEventListener("click", () => selectPanel(tab.value));
document.addEventListener("visibilitychange", listenWhileVisible);
document.addEventListener("keydown", (event) => event.key === "Escape" && stage?.view?.switchMode("inline"));
window.addEventListener("pagehide", leave);
window.addEventListener("pageshow", (event) => event.persisted && byId("connect").click());

fields.endpoint.value = options.endpoint;
fields.era.value = options.era;
byId("target").textContent = options.target;
byId("endpoint-field").hidden = options.target !== null;
byId("dashboard").hidden = options.target !== null;
const prefersDark = options.theme ? options.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
setTheme(prefersDark ? "dark" : "light");
selectPanel("result");
start();
