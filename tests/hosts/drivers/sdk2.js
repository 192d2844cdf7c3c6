export { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

export const NAME = "typescript-sdk-2";
export const handle = (method) => method;
export const call = (client, params, options) => client.callTool(params, options);
export const finishAuth = (transport, parameters) => transport.finishAuth(parameters);
