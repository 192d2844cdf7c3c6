// Everything that a view can send to a host, as data.

import { element } from "../common/dom.js";
import { DISPLAY_MODES } from "../common/spec.js";

/**
 * @typedef {object} Control
 * @property {string} title
 * @property {string} method one with "notifications/" in it gets no reply
 * @property {string | ((host: import("./host.js").Host, values: any) => boolean)} [needs] a host capability, or a test
 * @property {Record<string, import("./form.js").Property>} [fields]
 * @property {(values: any) => unknown} [params] by default, the values themselves
 */

export const SIZE_CHANGED = "ui/notifications/size-changed";
const VIEW_URI = "ui://debug-tool/mcp-app.html";
const LOG_LEVELS = ["info", "debug", "notice", "warning", "error", "critical", "alert", "emergency"];
const LONGEST_FILL = 2 ** 26;

/** @param {string} initial */
const text = (initial) => ({ type: "string", default: initial });
/** @param {unknown} initial */
const json = (initial) => ({ type: "json", default: initial });

/** @type {Record<string, (words: string) => object>} */
const BLOCKS = {
  text: (words) => ({ type: "text", text: words }),
  image: (words) => ({ type: "image", mimeType: "image/png", data: picture(words) }),
  resource: (words) => ({
    type: "resource",
    resource: { uri: "file:///debug-view.txt", mimeType: "text/plain", text: words },
  }),
  resource_link: () => ({ type: "resource_link", uri: VIEW_URI, name: "mcp-app.html" }),
};

/**
 * A PNG that shows the words, in base64.
 * @param {string} words
 */
function picture(words) {
  const canvas = element("canvas", { width: 480, height: 64 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillRect(0, 0, 480, 64);
  Object.assign(pen, { fillStyle: "#fff", font: "20px sans-serif" }).fillText(words, 12, 38, 456);
  return canvas.toDataURL().split(",")[1];
}

/** @param {string} words */
const blockFields = (words, kinds = Object.keys(BLOCKS)) => ({ block: { enum: kinds }, text: text(words) });
/** @param {any} values */
const blocks = (values) => [BLOCKS[values.block](values.text ?? "")];

/**
 * @param {string} title
 * @param {string} method
 * @param {Control["needs"]} [needs]
 * @param {Control["fields"]} [fields]
 * @param {Control["params"]} [params]
 * @returns {Control}
 */
const control = (title, method, needs, fields, params) => ({ title, method, needs, fields, params });

/**
 * @param {string} name
 * @param {Control["fields"]} [fields]
 */
const call = (name, fields, toArguments = (/** @type {any} */ values) => values) =>
  control(`Call ${name}`, "tools/call", "serverTools", fields, (values) => ({ name, arguments: toArguments(values) }));

/**
 * The control for the view's own tool. It sends only the arguments that differ from their defaults.
 * @param {{name: string, inputSchema: {properties?: Control["fields"]}}} tool
 */
export function toolControl({ name, inputSchema: { properties = {} } }) {
  const fill = { type: "integer", description: "Sends this many characters as largeInput." };
  return call(name, { ...properties, ...(properties.largeInput && { "fill largeInput": fill }) }, (values) => {
    const { "fill largeInput": length, ...given } = values;
    if (length < 0 || length > LONGEST_FILL) throw new Error(`fill largeInput must be from 0 to ${LONGEST_FILL}.`);
    if (length) given.largeInput = "x".repeat(length);
    return Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== properties[key].default));
  });
}

/** @type {Record<string, Control[]>} */
export const CONTROLS = {
  Server: [
    call("debug-refresh"),
    call("debug-log", { type: text("note"), payload: json({ from: "the view" }) }),
    control("Call any tool", "tools/call", "serverTools", { name: text("debug-model-only"), arguments: json({}) }),
    control("List tools", "tools/list", "serverTools"),
    control("Read a resource", "resources/read", "serverResources", { uri: text(VIEW_URI) }),
    control("List resources", "resources/list", "serverResources"),
    control("List templates", "resources/templates/list", "serverResources"),
    control("List prompts", "prompts/list"),
  ],
  Model: [
    control("Send a message", "ui/message", "message", blockFields("Hello from the debug view."), (values) => ({
      role: "user",
      content: blocks(values),
    })),
    control(
      "Update model context",
      "ui/update-model-context",
      "updateModelContext",
      { ...blockFields("The debug view is open."), structuredContent: json({ view: "open" }) },
      (values) => ({
        content: blocks(values),
        ...("structuredContent" in values && { structuredContent: values.structuredContent }),
      }),
    ),
    control(
      "Sample the model",
      "sampling/createMessage",
      "sampling",
      { text: text("Say hello in five words."), maxTokens: { type: "integer", default: 50 } },
      ({ text = "", maxTokens = 0 }) => ({ messages: [{ role: "user", content: BLOCKS.text(text) }], maxTokens }),
    ),
  ],
  Host: [
    control("Open a link", "ui/open-link", "openLinks", { url: text("https://modelcontextprotocol.io/") }),
    control(
      "Download a file",
      "ui/download-file",
      "downloadFile",
      blockFields("Saved from the debug view.", ["resource", "resource_link"]),
      (values) => ({ contents: blocks(values) }),
    ),
    control("Log", "notifications/message", "logging", {
      level: { enum: LOG_LEVELS },
      data: text("A log line from the debug view."),
    }),
    control("Save view state", "ui/set-view-state", "viewState", { state: json({ saved: true }) }),
    control("Ping", "ping"),
  ],
  Frame: [
    control(
      "Change display mode",
      "ui/request-display-mode",
      ({ context: { availableDisplayModes: modes } }, { mode }) => Array.isArray(modes) && modes.includes(mode),
      { mode: { enum: DISPLAY_MODES, default: "fullscreen" } },
    ),
    control("Report a size", SIZE_CHANGED, undefined, {
      width: { type: "number" },
      height: { type: "number", default: 400 },
    }),
    control("Ask for teardown", "ui/notifications/request-teardown"),
  ],
};
