// A host for `debug-server test -- node typescript.js 1|2`, on either generation of the TypeScript SDK.
import { callListed, listedTool, newClient } from "./client.js";
import { newLogin } from "./login.js";
import { makeUses } from "./uses.js";

const { MCP_URL, MCP_TOOL, MCP_ARGUMENTS, MCP_NEXT_TOOL, MCP_ERA, MCP_COMMAND, MCP_VARIANT, MCP_USES } = process.env;
const isFirst = process.argv[2] === "1";
const sdk = await import(isFirst ? "./sdk1.js" : "./sdk2.js");
const login = process.env.MCP_LOGIN && JSON.parse(process.env.MCP_LOGIN);
const { authProvider, signingIn } = login ? await newLogin(sdk, login, isFirst) : { signingIn: (work) => work() };
let client;
let transport;

/** A client whose connection has failed cannot connect again. */
async function connect() {
  ({ client, transport } = newClient(sdk, { url: MCP_URL, era: MCP_ERA, authProvider }));
  await client.connect(MCP_COMMAND ? await stdioTransport(JSON.parse(MCP_COMMAND)) : transport);
}

async function callOnce(name, args) {
  if (!login?.callsInParallel || name === MCP_NEXT_TOOL) return callListed(sdk, client, name, args);
  await listedTool(client, name);
  const calls = [
    { name, arguments: args },
    { name: MCP_NEXT_TOOL, arguments: {} },
  ];
  return (await Promise.all(calls.map((params) => sdk.call(client, params))))[0];
}

async function stdioTransport([command, ...args]) {
  const { StdioClientTransport } = await import(
    isFirst ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
  );
  return new StdioClientTransport({ command, args });
}

async function callAsTask(name, args) {
  const tasks = await import("./tasks.js");
  if (!tasks.declaresTasks(client)) return callListed(sdk, client, name, args);
  await listedTool(client, name);
  return (isFirst ? tasks.callWithSdk1 : tasks.callWithSdk2)(client, name, args);
}

const line = {};
try {
  await signingIn(connect, () => transport);
  line.uses = await makeUses(sdk, client, JSON.parse(MCP_USES));
  const call = (name, args) =>
    signingIn(
      () => callOnce(name, args),
      () => transport,
    );
  // Only these need the task client, which takes a while to load.
  await (MCP_VARIANT.startsWith("task-") ? callAsTask : call)(MCP_TOOL, JSON.parse(MCP_ARGUMENTS)).then(
    (result) => Object.assign(line, { result }),
    (error) => Object.assign(line, { error: String(error) }),
  );
  line.recovered = await call(MCP_NEXT_TOOL, {}).then(
    ({ content }) => content[0].text.includes(MCP_NEXT_TOOL),
    () => false,
  );
} catch (error) {
  line.error = String(error);
}
await client.close();
process.stdout.write(`${JSON.stringify(line)}\n`, () => process.exit());
