import { useToolContext } from "mcp-use/react";

export default function Stock() {
  const { status, toolOutput } = useToolContext<"show_stock">();
  if (status !== "ready") return <p>Loading…</p>;
  return (
    <main style={{ padding: 16, color: "#1a1a1a", background: "#fafafa" }}>
      <h1>Stock in {toolOutput.shop}</h1>
      <p>{toolOutput.items.join(", ")}</p>
    </main>
  );
}
