// A server behind the login helpers of the TypeScript SDK 2.x. That SDK has no authorization server, so 1.x lends one.
import {
  createMcpExpressApp,
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthMetadataRouter,
  requireBearerAuth,
} from "@modelcontextprotocol/express";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { setupAuthServer } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { createMcpHandler, McpServer, OAuthError, OAuthErrorCode } from "@modelcontextprotocol/server";

const url = new URL(`http://localhost:${process.env.MCP_PORT}/mcp`);
const authServerUrl = new URL(`http://localhost:${process.env.MCP_AUTH_PORT}`);
const oauthMetadata = setupAuthServer({ authServerUrl, mcpServerUrl: url });

async function verifyAccessToken(token) {
  const body = new URLSearchParams({ token });
  const found = await (await fetch(oauthMetadata.introspection_endpoint, { method: "POST", body })).json();
  if (!found.active) throw new OAuthError(OAuthErrorCode.InvalidToken, "Unknown token");
  return { token, clientId: found.client_id, scopes: [], expiresAt: found.exp };
}

const handle = toNodeHandler(
  createMcpHandler(() => {
    const server = new McpServer({ name: "guarded", version: "1.0" });
    server.registerTool("greet", { description: "Greets." }, () => ({ content: [{ type: "text", text: "Hello" }] }));
    return server;
  }),
);
const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(url);
const app = createMcpExpressApp();
app.use(mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: url }));
app.all("/mcp", requireBearerAuth({ verifier: { verifyAccessToken }, resourceMetadataUrl }), (request, response) =>
  handle(request, response, request.body),
);
app.listen(url.port);
