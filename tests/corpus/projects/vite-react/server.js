import { createMcpExpressApp } from "@modelcontextprotocol/express";
import { RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/server";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import cors from "cors";
import express from "express";
import { z } from "zod";
import { viewSource } from "./view.js";

const port = Number(process.env.PORT);
const readView = await viewSource(`http://127.0.0.1:${port}`);
const uri = "ui://stock/view.html";

function createServer() {
  const server = new McpServer({ name: "stock", version: "1.0.0" });
  server.registerTool(
    "show_stock",
    {
      description: "Shows what a shop has in stock.",
      inputSchema: z.object({ shop: z.string().default("Leith") }),
      annotations: { readOnlyHint: true },
      _meta: { ui: { resourceUri: uri } },
    },
    async ({ shop }) => {
      const items = [
        { name: "Rope", count: 41 },
        { name: "Lantern", count: 7 },
      ];
      return { content: [{ type: "text", text: `${shop} has 2 products.` }], structuredContent: { shop, items } };
    },
  );
  server.registerResource("view", uri, { mimeType: RESOURCE_MIME_TYPE }, async () => {
    const { html, csp } = await readView();
    return { contents: [{ uri, mimeType: RESOURCE_MIME_TYPE, text: html, _meta: { ui: { csp } } }] };
  });
  return server;
}

const handle = toNodeHandler(createMcpHandler(createServer));
const app = express();
app.use("/assets", cors(), express.static("dist/assets"));
const guarded = createMcpExpressApp();
guarded.all("/mcp", cors(), (request, response) => handle(request, response, request.body));
app.use(guarded);
app.listen(port, "127.0.0.1");
