import { z } from "zod";

export const schema = { shop: z.string().default("Leith") };

export const metadata = {
  name: "show_stock",
  description: "Shows what a shop has in stock.",
  annotations: { readOnlyHint: true },
  _meta: { ui: { prefersBorder: true } },
};

export default function Stock({ shop }: { shop: string }) {
  return <h1 style={{ color: "#1a1a1a", background: "#fafafa" }}>Stock in {shop}</h1>;
}
