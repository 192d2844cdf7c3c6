import { z } from "zod";

export const schema = { shop: z.string() };

export const metadata = {
  name: "count_stock",
  description: "Counts the products of a shop.",
  annotations: { readOnlyHint: true },
};

export default function countStock({ shop }: { shop: string }) {
  return `${shop} has 2 products.`;
}
