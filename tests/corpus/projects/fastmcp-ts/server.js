import { FastMCP } from "fastmcp";
import { z } from "zod";

const server = new FastMCP({ name: "stock", version: "1.0.0" });

server.addTool({
  name: "count_stock",
  description: "Counts the products of a shop.",
  parameters: z.object({ shop: z.string() }),
  annotations: { readOnlyHint: true },
  execute: async ({ shop }) => `${shop} has 2 products.`,
});

await server.start({ transportType: "stdio" });
