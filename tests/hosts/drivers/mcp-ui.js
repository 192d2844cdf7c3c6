// A host on the AppRenderer of @mcp-ui/client, which finds, reads and frames the view by itself.
import { AppRenderer } from "@mcp-ui/client";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { sandboxUrl, startHost } from "./page.js";
import * as sdk from "./sdk1.js";

startHost(
  sdk,
  "mcp-ui",
  (client, tool, toolInput, finished) =>
    new Promise((_, onError) => {
      const root = createRoot(document.body.appendChild(document.createElement("div")));
      const props = { client, toolName: tool.name, toolInput, sandbox: { url: sandboxUrl() }, onError };
      const render = (outcome) => root.render(createElement(AppRenderer, { ...props, ...outcome }));
      render({});
      finished.then(
        (toolResult) => render({ toolResult }),
        () => render({ toolCancelled: true }),
      );
    }),
);
