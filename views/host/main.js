import { byId } from "../common/dom.js";
import { askOwnServer } from "./api.js";
import { Connection } from "./connection.js";
import { parseArguments } from "./form/template.js";
import { Monitor } from "./monitor.js";
import { followHistory, keepEntry, remember, rememberForm, shareArguments } from "./page/address.js";
import { dismissQuestion } from "./page/ask.js";
import { showInConsole } from "./page/console.js";
import { chooseTool, fields, keepForm, wantedCall } from "./page/form.js";
import { log } from "./page/log.js";
import { warn } from "./page/notices.js";
import { options } from "./page/options.js";
import { selectPanel } from "./page/panels.js";
import { setStatus } from "./page/status.js";
import { quote } from "./values.js";
import { forgetState } from "./view/state.js";

/** @import { Action } from "./connection.js" */
/** @import { Server } from "./client/server.js" */
/** @import { Json } from "./values.js" */
/** @import { State } from "./page/address.js" */

const root = document.documentElement;
const connection = new Connection();
const { stage } = connection;
const monitor = new Monitor(connection);

/**
 * What the page's address asks for.
 * @type {Action}
 */
function followAddress(server) {
  const [name, text] = wantedCall();
  shareArguments();
  if (options.needsClick) return waitForClick();
  if (fields.tool.value !== name && !options.call) warn(`The model sees no tool ${quote(name)} on this server.`);
  const args = options.call && stage.readArguments(() => parseArguments(text));
  if (args) return repeatOnChange(name, args)(server);
  if (options.view && !options.call) {
    const mount = (/** @type {Server} */ current) => stage.mountAlone(current, String(options.view));
    keepEntry();
    monitor.takeOver(mount);
    return mount(server);
  }
  monitor.takeOver(callBeforeReload());
}

/**
 * Makes this the call that `--watch` repeats, also after a reload.
 * @param {string} name
 * @param {Json} args
 * @returns {Action}
 */
function repeatOnChange(name, args) {
  const action = calling(name, args);
  keepEntry();
  remember({ lastCall: JSON.stringify([name, args]) });
  monitor.takeOver(action);
  return action;
}

/** @returns {Action} */
function callBeforeReload() {
  const [name, args] = JSON.parse(history.state?.lastCall ?? "[]");
  return args ? calling(name, args) : () => {};
}

/**
 * @param {string} name
 * @param {Json} args
 * @returns {Action}
 */
function calling(name, args) {
  return (server) => stage.call(server, name, args, true);
}

function waitForClick() {
  warn(
    "This link may have come from another site, so nothing has been called.",
    "Check the arguments, then press Call.",
  );
  setStatus({ call: "needs-click" });
}

/** Calls what the form shows, on the endpoint and in the era that it shows. */
async function callFromForm() {
  const name = fields.tool.value;
  const args = stage.readArguments(() => fields.arguments.read());
  if (!args) return;
  keepForm();
  forgetState(stage.view);
  const action = repeatOnChange(name, args);
  setStatus({ call: "running" });
  const isOutdated = !options.unattended && (await monitor.isOutdated());
  if (isOutdated || !connection.isCurrent || !connection.server) return connection.open(action);
  // A person who calls again wants to see their latest edit, whatever ttlMs allows.
  if (!options.unattended) connection.server.forgetAll();
  stage.call(connection.server, name, args, false);
}

/** @param {State} state */
function restore(state) {
  fields.endpoint.value = state.endpoint || "/mcp";
  fields.era.value = state.era?.toLowerCase() || "modern";
  chooseTool(state.tool, state.arguments);
  fields.arguments.show(state.editor ?? "form");
  selectPanel(state.panel ?? "");
  log.filter.value = state.filter ?? "";
  log.onlyFailures.checked = Boolean(state.failures);
  log.applyFilter();
  const isDark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(isDark ? "dark" : "light");
}

/** @param {string} theme */
function setTheme(theme) {
  root.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  stage.view?.syncContext();
}

/** @param {string} panel */
function openPanel(panel) {
  selectPanel(panel);
  remember({ panel });
}

/** A browser allows six connections to a server, so streams held by background tabs would starve the one in use. */
function listenWhileVisible() {
  if (connection.status !== "connected") return;
  if (document.hidden) connection.server?.stopListening();
  else connection.server?.resumeListening();
}

function leave() {
  connection.close();
  if (options.isStdio && !options.unattended) askOwnServer("leave", {}, { keepalive: true }).catch(() => {});
}

byId("connection").addEventListener("submit", (event) => {
  event.preventDefault();
  monitor.takeOver();
  connection.open();
});
byId("caller").addEventListener("submit", (event) => {
  event.preventDefault();
  callFromForm();
});
byId("caller").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("call").click();
});
fields.endpoint.addEventListener("input", () => rememberForm({ endpoint: fields.endpoint.value.trim() }));
fields.era.addEventListener("change", () => rememberForm({ era: fields.era.value }));
fields.tool.addEventListener("change", () => {
  const tool = fields.tool.value;
  rememberForm({ tool, arguments: chooseTool(tool) });
});
fields.arguments.onInput = () => {
  keepForm();
  rememberForm({ tool: fields.tool.value, arguments: fields.arguments.text });
};
fields.arguments.onTab = () => remember({ editor: fields.arguments.tab === "json" ? "json" : null });
log.onFilter = () => remember({ filter: log.filter.value, failures: log.onlyFailures.checked ? "1" : null });
byId("cancel").addEventListener("click", () => stage.cancel("The user cancelled the call."));
byId("teardown").addEventListener("click", () => stage.closeView());
byId("theme").addEventListener("click", () => {
  setTheme(root.dataset.theme === "dark" ? "light" : "dark");
  remember({ theme: root.dataset.theme ?? null });
});
byId("view-errors").addEventListener("click", () => {
  stage.view?.switchMode("inline");
  openPanel("console");
  byId("console").focus();
});
for (const tab of byId("tabs").querySelectorAll("button")) tab.addEventListener("click", () => openPanel(tab.value));
document.addEventListener("visibilitychange", listenWhileVisible);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !dismissQuestion()) stage.view?.switchMode("inline");
});
window.addEventListener("incident", (event) => showInConsole(/** @type {CustomEvent} */ (event).detail));
// `check --browser` sends this to run a view in the other theme.
window.addEventListener("again", () => monitor.again());
window.addEventListener("pagehide", leave);
window.addEventListener("pageshow", (event) => event.persisted && connection.open());

byId("target").textContent = options.target;
byId("endpoint-field").hidden = options.target !== null;
byId("dashboard").hidden = options.target !== null;
byId("output-tab").hidden = !options.isStdio;
if (options.isStdio) byId("connect").title = "Starts the server again";
followHistory(restore);
monitor.start(followAddress);
