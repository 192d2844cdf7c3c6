import { isObject } from "../../common/json-text.js";
import { INVALID_PARAMS, METHOD_NOT_FOUND } from "../../common/spec.js";
import { isVisibleTo } from "../client/listing.js";
import { LIMITS } from "../limits.js";
import { warn } from "../page/notices.js";
import { showMessage, showModelContext } from "../page/panels.js";
import { Refusal } from "../problem.js";
import { contentFault } from "../results.js";
import { quote } from "../values.js";
import { downloadFile, openLink } from "./outside.js";
import { saveState } from "./state.js";

/** @import { Json } from "../values.js" */
/** @import { View } from "./view.js" */
/** @typedef {(view: View, params: Json, signal: AbortSignal) => Json | Promise<Json>} Handler */

const MODALITIES = { text: {}, image: {}, audio: {}, resource: {}, resourceLink: {} };

/**
 * What this host does for a view. It advertises nothing that `answerView` lacks.
 * @param {View} view
 */
export function hostCapabilities(view) {
  const { tools, resources } = view.server.client.capabilities;
  return {
    openLinks: {},
    downloadFile: {},
    logging: {},
    serverTools: { listChanged: Boolean(tools?.listChanged) },
    serverResources: { listChanged: Boolean(resources?.listChanged) },
    message: MODALITIES,
    updateModelContext: { ...MODALITIES, structuredContent: {} },
    viewState: { maxBytes: LIMITS.viewStateBytes },
    sandbox: view.sandbox,
  };
}

/**
 * @param {View} view
 * @param {string} method
 * @param {Json} params
 * @param {AbortSignal} signal
 */
export function answerView(view, method, params, signal) {
  const handler = HANDLERS.get(method);
  if (!handler) throw new Refusal(METHOD_NOT_FOUND, "This host has no such method.", "A host answers -32601.");
  return handler(view, params, signal);
}

/** @type {Handler} */
function callServerTool(view, params, signal) {
  const tool = view.server.tools.get(params.name);
  if (!tool) {
    const advice = "A host cannot know an unlisted tool's visibility. List app-only tools too.";
    throw new Refusal(INVALID_PARAMS, `The server lists no tool ${quote(params.name)}.`, advice);
  }
  requireAppVisibility(tool);
  if (params.arguments !== undefined && !isObject(params.arguments)) {
    throw new Refusal(INVALID_PARAMS, `The arguments are ${quote(params.arguments)}, not an object.`);
  }
  return view.server.callTool(tool, forServer(params), { signal, onProgress: progressRelay(view, params) });
}

/** @param {Json} tool */
function requireAppVisibility(tool) {
  if (isVisibleTo(tool, "app")) return;
  const advice = 'A host must reject a view\'s call to a tool whose visibility lacks "app".';
  throw new Refusal(INVALID_PARAMS, `The tool ${quote(tool.name)} is not visible to apps.`, advice);
}

/**
 * The view's progress token, and the protocol's own keys, mean nothing on the host's connection.
 * @param {Json} params
 */
function forServer({ _meta, ...params }) {
  const isOwn = (/** @type {string} */ key) => key !== "progressToken" && !key.startsWith("io.modelcontextprotocol/");
  const kept = Object.entries(isObject(_meta) ? _meta : {}).filter(([key]) => isOwn(key));
  return kept.length ? { ...params, _meta: Object.fromEntries(kept) } : params;
}

/**
 * @param {View} view
 * @param {Json} params
 */
function progressRelay(view, params) {
  const progressToken = params._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  return (/** @type {Json} */ progress) => view.notify("notifications/progress", { ...progress, progressToken });
}

/** @type {Handler} */
function listServerTools(view) {
  return { tools: [...view.server.tools.values()].filter((tool) => isVisibleTo(tool, "app")) };
}

/**
 * @param {string} method
 * @returns {[string, Handler]}
 */
function proxied(method) {
  return [
    method,
    async (view, params, signal) => (await view.server.client.request(method, forServer(params), { signal })).result,
  ];
}

/** @param {unknown} content */
function requireContent(content) {
  const fault = contentFault(content);
  if (fault) throw new Refusal(INVALID_PARAMS, `Its ${fault}.`);
}

/** @type {Handler} */
function addMessage(_view, { role, content }) {
  if (role !== "user") throw new Refusal(INVALID_PARAMS, `Its role is ${quote(role)}, not "user".`);
  const blocks = isObject(content) ? [content] : content;
  requireContent(blocks);
  if (blocks !== content) {
    warn(
      "The view's ui/message has one block as its content.",
      "Hosts built on the SDK accept only an array.",
      "bad-message",
    );
  }
  showMessage(role, blocks);
  return {};
}

/** @type {Handler} */
function updateModelContext(_view, { content, structuredContent }) {
  requireContent(content ?? []);
  if (structuredContent !== undefined && !isObject(structuredContent)) {
    throw new Refusal(INVALID_PARAMS, `Its structuredContent is ${quote(structuredContent)}, not an object.`);
  }
  showModelContext({ content, structuredContent });
  return {};
}

/** @type {Handler} */
function requestDisplayMode(view, { mode }) {
  return { mode: view.switchMode(mode) };
}

/** @type {Map<string, Handler>} */
const HANDLERS = new Map([
  ["tools/call", callServerTool],
  ["tools/list", listServerTools],
  proxied("resources/read"),
  proxied("resources/list"),
  proxied("resources/templates/list"),
  proxied("prompts/list"),
  ["ui/message", addMessage],
  ["ui/update-model-context", updateModelContext],
  ["ui/request-display-mode", requestDisplayMode],
  ["ui/set-view-state", saveState],
  ["ui/open-link", openLink],
  ["ui/download-file", downloadFile],
]);
