import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";

export { Client } from "@modelcontextprotocol/sdk/client/index.js";
export { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const SCHEMAS = [CreateMessageRequestSchema, ElicitRequestSchema, ListRootsRequestSchema];

export const NAME = "typescript-sdk-1";
export const handle = (method) => SCHEMAS.find((schema) => schema.shape.method.value === method);
export const call = (client, params, options) => client.callTool(params, undefined, options);
export const finishAuth = (transport, parameters) => {
  if (!parameters.has("code")) throw new Error(`The callback has the error ${parameters.get("error")}.`);
  return transport.finishAuth(parameters.get("code"));
};
