// A small host on the official AppBridge and TypeScript client. Tests drive it through `window.host`.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  isToolVisibilityModelOnly,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const INFO = { name: "AppBridge test host", version: "1.0.0" };
const MODALITIES = { text: {}, image: {}, resource: {}, resourceLink: {} };
const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  downloadFile: {},
  logging: {},
  sampling: {},
  message: MODALITIES,
  updateModelContext: { ...MODALITIES, structuredContent: {} },
  viewState: { maxBytes: 4096 },
};
const CONTEXT = {
  theme: "light",
  displayMode: "inline",
  platform: "web",
  viewState: null,
  availableDisplayModes: ["inline", "fullscreen"],
};

const host = { received: [], connect, open, mount, post };
window.host = host;

async function connect({ url, era }) {
  const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } };
  const versionNegotiation = { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" };
  host.client = new Client(INFO, { capabilities, versionNegotiation });
  await host.client.connect(new StreamableHTTPClientTransport(new URL(url)));
}

/** Lists, reads, mounts and calls, as a host does. It mounts the first of the contents, whatever that is. */
async function open({ tool: name, args, ...options }) {
  const fresh = { cacheMode: "refresh" };
  host.tools = (await host.client.listTools(undefined, fresh)).tools;
  const tool = host.tools.find((listed) => listed.name === name);
  host.resource = await host.client.readResource({ uri: getToolUiResourceUri(tool) }, fresh);
  await mount({ html: host.resource.contents[0].text, ...options });
  await host.bridge.sendToolInput({ arguments: args });
  host.finished = host.client.callTool({ name, arguments: args }).then(
    (result) => host.bridge.sendToolResult(result).then(() => result),
    (error) => host.bridge.sendToolCancelled({ reason: error.message }),
  );
}

/** Shows `html` in a frame of another origin. With `bridge: false` nothing answers it but the test. */
async function mount({ html, bridge = true, sandbox = "allow-scripts allow-same-origin", ...options }) {
  host.frame?.remove();
  await host.bridge?.close();
  host.received = [];
  const frame = Object.assign(document.createElement("iframe"), { name: "view", sandbox });
  frame.src = `${new URLSearchParams(location.search).get("sandbox")}/sandbox.html`;
  host.frame = document.body.appendChild(frame);
  await new Promise((loaded) => frame.addEventListener("load", loaded, { once: true }));

  host.bridge = bridge ? newBridge(options) : undefined;
  const initialized = bridge && new Promise((done) => host.bridge.addEventListener("initialized", done));
  await host.bridge?.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  if (options.enforceVisibility) host.bridge.oncalltool = callUnlessModelOnly;
  post({ html });
  await initialized;
}

function newBridge({ context, capabilities = CAPABILITIES }) {
  const bridge = new AppBridge(host.client ?? null, INFO, capabilities, { hostContext: { ...CONTEXT, ...context } });
  const accept = async () => ({});
  const sample = { role: "assistant", model: "test-model", content: { type: "text", text: "A sampled reply." } };
  return Object.assign(bridge, {
    onmessage: accept,
    onopenlink: accept,
    ondownloadfile: accept,
    onupdatemodelcontext: accept,
    onsetviewstate: accept,
    oncreatesamplingmessage: async () => sample,
    onrequestdisplaymode: async ({ mode }) => ({ mode }),
    onrequestteardown: () => bridge.teardownResource({}),
    onsizechange: ({ height }) => host.frame.style.setProperty("height", `${height}px`),
  });
}

function callUnlessModelOnly(params) {
  const tool = host.tools.find(({ name }) => name === params.name);
  if (tool && isToolVisibilityModelOnly(tool)) throw new Error(`${params.name} is not for views`);
  return host.client.callTool(params);
}

function post(message) {
  host.frame.contentWindow.postMessage(message, "*");
}

addEventListener("message", ({ source, data }) => source === host.frame?.contentWindow && host.received.push(data));
