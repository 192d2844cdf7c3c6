// A host for `debug-server test -- node typescript.js 1|2`, on either generation of the TypeScript SDK.
import { callListed, newClient } from "./client.js";

const { MCP_URL, MCP_TOOL, MCP_ARGUMENTS, MCP_NEXT_TOOL, MCP_ERA } = process.env;
const sdk = await import(process.argv[2] === "1" ? "./sdk1.js" : "./sdk2.js");
const { client, transport } = newClient(sdk, { url: MCP_URL, era: MCP_ERA });

const line = {};
try {
  await client.connect(transport);
  const call = (name, args) => callListed(sdk, client, name, args);
  await call(MCP_TOOL, JSON.parse(MCP_ARGUMENTS)).then(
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
