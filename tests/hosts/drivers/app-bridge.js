// A host on the official AppBridge. The library leaves reading and framing the view to its user, so that is ours.
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { sandboxUrl, startHost } from "./page.js";
import * as sdk from "./sdk2.js";

const INFO = { name: "app-bridge", version: "1.0.0" };

async function readView(client, tool) {
  const { contents } = await client.readResource({ uri: getToolUiResourceUri(tool) });
  const [{ mimeType, text, blob, _meta }] = contents;
  if (contents.length > 1 || mimeType !== RESOURCE_MIME_TYPE) throw new Error("This is not one MCP App.");
  const html = text ?? new TextDecoder().decode(Uint8Array.from(atob(blob), (byte) => byte.charCodeAt(0)));
  return { html, csp: _meta?.ui?.csp };
}

startHost(sdk, INFO.name, async (client, tool, args, finished) => {
  const { html, csp } = await readView(client, tool);
  const frame = document.body.appendChild(document.createElement("iframe"));
  const hostContext = { toolInfo: { tool }, theme: "light", displayMode: "inline" };
  const bridge = new AppBridge(client, INFO, { serverTools: {}, serverResources: {} }, { hostContext });
  bridge.onsandboxready = () => bridge.sendSandboxResourceReady({ html });
  bridge.onsizechange = ({ height }) => frame.style.setProperty("height", `${height}px`);
  const initialized = new Promise((done) => bridge.addEventListener("initialized", done));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.sandbox = "allow-scripts allow-same-origin";
  frame.src = Object.assign(sandboxUrl(), { search: new URLSearchParams({ csp: JSON.stringify(csp ?? {}) }) });

  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await finished.then(
    (result) => bridge.sendToolResult(result),
    (error) => bridge.sendToolCancelled({ reason: String(error) }),
  );
});
