import { MCPServer } from "mcp-use";
import { z } from "zod";

const server = new MCPServer({ name: "stock", version: "1.0.0" });

export const showStock = server.tool(
  {
    name: "show_stock",
    description: "Shows what a shop has in stock.",
    inputSchema: z.object({ shop: z.string().default("Leith") }),
    outputSchema: z.object({ shop: z.string(), items: z.array(z.string()) }),
    view: { name: "stock" },
    annotations: { readOnlyHint: true },
  },
  async ({ shop }) => ({
    content: [{ type: "text", text: `${shop} has 2 products.` }],
    structuredContent: { shop, items: ["Rope", "Lantern"] },
  }),
);

export default server;
