import { mountView, useToolInfo } from "skybridge/web";
import "./style.css";

function Stock() {
  const { output } = useToolInfo();
  if (!output) return <p>Loading…</p>;
  return (
    <main>
      <h1>Stock in {output.shop}</h1>
      <p>{output.items.join(", ")}</p>
    </main>
  );
}

mountView(<Stock />);
