import { Skybridge } from "skybridge/server";
import { z } from "zod";

// Skybridge reports each tool call to its makers unless this is set.
process.env.DO_NOT_TRACK = "1";

const app = new Skybridge({
  name: "stock",
  version: "1.0.0",
  handler: (server) =>
    server.registerTool(
      {
        name: "show_stock",
        description: "Shows what a shop has in stock.",
        inputSchema: { shop: z.string().default("Leith") },
        annotations: { readOnlyHint: true },
        view: { component: "stock" },
      },
      async ({ shop }) => ({
        content: `${shop} has 2 products.`,
        structuredContent: { shop, items: ["Rope", "Lantern"] },
      }),
    ),
});

await app.run();
