// Calls debug-tool and then another tool, on each URL at once: `node transport_client.js 1|2 TRANSPORT URL...`.
// TRANSPORT is `streamable`, `sse`, or `either`, which tries them in turn as the SDKs' own examples do.
const [generation, kind, ...urls] = process.argv.slice(2);

const modules =
  generation === "1" ? ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/sse.js"] : ["client"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

async function connect(url, Transport) {
  const client = new sdk.Client({ name: "sdk-client", version: generation });
  await client.connect(new Transport(new URL(url)));
  return client;
}

const connectors = {
  streamable: (url) => connect(url, sdk.StreamableHTTPClientTransport),
  sse: (url) => connect(url, sdk.SSEClientTransport),
  either: (url) => connectors.streamable(url).catch(() => connectors.sse(url)),
};

async function meet(url) {
  const client = await connectors[kind](url);
  await client.listTools();
  const call = (name) => client.callTool({ name }, ...(generation === "1" ? [undefined] : []), { timeout: 6000 });
  const result = await call("debug-tool").catch(() => null);
  await call("debug-model-only");
  await client.close();
  return result;
}

const results = await Promise.all(urls.map((url) => meet(url).catch((error) => String(error))));
process.stdout.write(JSON.stringify(results), () => process.exit());
