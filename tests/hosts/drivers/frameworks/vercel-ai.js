// An agent on Vercel's AI SDK, for `debug-server test --agent -- node vercel-ai.js`.
import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount } from "ai";

const { MCP_URL: url, MCP_PROMPT: prompt } = process.env;
// Node would exit in place of waiting for a call that never ends.
setInterval(() => {}, 60_000);
try {
  const client = await createMCPClient({ transport: { type: "http", url } });
  await generateText({ model: openai("scripted"), tools: await client.tools(), prompt, stopWhen: isStepCount(10) });
  await client.close();
} catch (error) {
  console.error(String(error));
  process.exit(1);
}
process.exit();
