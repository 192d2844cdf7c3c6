import { App, applyDocumentTheme } from "@modelcontextprotocol/ext-apps";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import "./style.css";

function Stock() {
  const [stock, setStock] = useState(null);

  useEffect(() => {
    const app = new App({ name: "stock", version: "1.0.0" });
    app.ontoolresult = (result) => setStock(result.structuredContent);
    app.connect().then(() => applyDocumentTheme(app.getHostContext().theme ?? "light"));
  }, []);

  if (!stock) return <p>Loading…</p>;
  return (
    <main>
      <h1>Stock in {stock.shop}</h1>
      <ul>
        {stock.items.map((item) => (
          <li key={item.name}>
            {item.name}: {item.count}
          </li>
        ))}
      </ul>
    </main>
  );
}

createRoot(document.getElementById("root")).render(<Stock />);
