// What both web hosts here do around their library: connect, list, call, and tell the driver.
import { listedTool, newClient } from "./client.js";

const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };

export const sandboxUrl = () => new URL(new URLSearchParams(location.search).get("sandbox"));

/** `show(client, tool, args, finished)` mounts the tool's view, and rejects if it will not. */
export function startHost(sdk, name, show) {
  let client;
  let calling;
  const failure = (error) => ({ error: String(error) });

  async function connect(url, era) {
    const made = newClient(sdk, { url, era, name, extensions });
    client = made.client;
    await client.connect(made.transport);
    return {};
  }

  async function call(name, args, withView) {
    const tool = await listedTool(client, name);
    calling = new AbortController();
    const finished = sdk.call(client, { name, arguments: args }, { signal: calling.signal, onprogress() {} });
    if (withView) show(client, tool, args, finished).catch(() => globalThis.viewDeclined());
    return { result: await finished };
  }

  // As text, since Playwright would change a value that JSON can carry, such as half an emoji.
  const forDriver =
    (step) =>
    (...given) =>
      step(...given)
        .catch(failure)
        .then(JSON.stringify);
  globalThis.host = { connect: forDriver(connect), call: forDriver(call), cancel: () => calling.abort() };
}
