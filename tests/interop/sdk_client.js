// Lists, calls, reads the view and cancels with a TypeScript SDK: `node sdk_client.js 1|2 legacy|modern URL|COMMAND...`.
const [generation, era, ...target] = process.argv.slice(2);

const modules =
  generation === "1"
    ? ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/stdio.js"]
    : ["client", "client/stdio"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const transport = target[0].startsWith("http://")
  ? new sdk.StreamableHTTPClientTransport(new URL(target[0]))
  : new sdk.StdioClientTransport({ command: target[0], args: target.slice(1) });
const options = era === "modern" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new sdk.Client({ name: "sdk-client", version: generation }, options);
const errors = [];
client.onerror = (error) => errors.push(String(error));

await client.connect(transport);
const { tools } = await client.listTools();
const result = await client.callTool({ name: "debug-tool", arguments: { contentType: "mixed" } });
const view = await client.readResource({ uri: tools.find(({ name }) => name === "debug-tool")._meta.ui.resourceUri });

const stop = new AbortController();
const slow = [{ name: "debug-tool", arguments: { delayMs: 600_000 } }, ...(generation === "1" ? [undefined] : [])];
await client.callTool(...slow, { signal: stop.signal, onprogress: () => stop.abort() }).catch(() => {});
// A reply to the cancelled call would arrive meanwhile, and count as an error.
await client.callTool({ name: "debug-tool", arguments: { delayMs: 300 } });

console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion?.(), tools, result, view, errors }));
await client.close();
