// Calls a tool of a server that declares tasks, with the task client that each generation of the SDK has.
import { createTaskSessionFromClient, resultFromTaskOutcome } from "@modelcontextprotocol/ext-tasks/client";
import { ANSWERS, CAPABILITIES } from "./client.js";

export function declaresTasks(client) {
  const { tasks, extensions } = client.getServerCapabilities() ?? {};
  return Boolean(tasks ?? extensions?.["io.modelcontextprotocol/tasks"]);
}

export async function callWithSdk1(client, name, args) {
  for await (const message of client.experimental.tasks.callToolStream({ name, arguments: args })) {
    if (message.type === "error") throw message.error;
    if (message.type === "result") return message.result;
  }
}

export async function callWithSdk2(client, name, args) {
  const modern = client.getProtocolEra() === "modern" && {
    rawDispatch: rawDispatcher(client.transport),
    v2RequestFraming: {
      protocolVersion: client.getNegotiatedProtocolVersion(),
      clientInfo: { name: "typescript-sdk-2", version: "1.0.0" },
      clientCapabilities: CAPABILITIES,
    },
  };
  const onInputRequest = async () => ANSWERS["elicitation/create"];
  const session = createTaskSessionFromClient(client, { endpointId: "test", onInputRequest, ...modern });
  try {
    const execution = await session.callTool(name, args, { task: { preference: "prefer" } });
    return resultFromTaskOutcome((await execution.settle()).outcome);
  } finally {
    await session.close();
  }
}

/** The SDK's `Client` cannot read a modern task, so the package asks the host for a way around it. */
function rawDispatcher(transport) {
  const [waiting, toClient] = [new Map(), transport.onmessage];
  transport.onmessage = (message, extra) => (waiting.get(message.id) ?? toClient)(message, extra);
  return (request) =>
    new Promise((resolve, reject) => {
      const id = crypto.randomUUID();
      waiting.set(id, ({ result, error }) => resolve(error ? { kind: "error", error } : { kind: "result", result }));
      transport.send({ ...request, jsonrpc: "2.0", id }).catch(reject);
    });
}
