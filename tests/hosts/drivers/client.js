// What every TypeScript host here does around its SDK. The user declines each question.
export const ANSWERS = {
  "elicitation/create": { action: "decline" },
  "sampling/createMessage": { role: "assistant", model: "none", content: { type: "text", text: "Blue" } },
  "roots/list": { roots: [] },
};

export const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

export function newClient(sdk, { url, era, name = sdk.NAME, extensions, authProvider }) {
  const capabilities = { ...CAPABILITIES, extensions };
  const versionNegotiation = era === "modern" ? { mode: "auto" } : undefined;
  const client = new sdk.Client({ name, version: "1.0.0" }, { capabilities, versionNegotiation });
  for (const [method, answer] of Object.entries(ANSWERS)) client.setRequestHandler(sdk.handle(method), () => answer);
  return { client, transport: new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider }) };
}

/** Reads every page, and stops when a cursor repeats. */
export async function listedTool(client, name) {
  const [tools, seen] = [[], new Set()];
  for (let cursor; !seen.has(cursor); ) {
    seen.add(cursor);
    const page = await client.listTools(cursor === undefined ? undefined : { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  }
  const tool = tools.find((each) => each.name === name);
  if (!tool) throw new Error(`The client's listing has no ${name}.`);
  return tool;
}

export async function callListed(sdk, client, name, args) {
  await listedTool(client, name);
  return sdk.call(client, { name, arguments: args }, { onprogress() {} });
}
