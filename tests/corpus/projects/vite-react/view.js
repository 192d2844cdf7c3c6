// The three usual ways to serve a Vite view, chosen by VIEW: one file, assets on this server, or the dev server.
import { readFile } from "node:fs/promises";

const absolute = (html, origin) => html.replaceAll(/(src=|href=|from )"\//g, `$1"${origin}/`);
const built = () => readFile(new URL("dist/index.html", import.meta.url), "utf8");

export async function viewSource(origin) {
  if (process.env.VIEW === "inline") return async () => ({ html: await built(), csp: {} });
  if (process.env.VIEW === "assets") {
    return async () => ({ html: absolute(await built(), origin), csp: { resourceDomains: [origin] } });
  }
  const { createServer } = await import("vite");
  const port = Number(process.env.SECOND_PORT);
  const vite = await createServer({ server: { host: "127.0.0.1", port, strictPort: true } });
  await vite.listen();
  const dev = `http://127.0.0.1:${port}`;
  return async () => ({
    html: absolute(await (await fetch(dev)).text(), dev),
    csp: { resourceDomains: [dev], connectDomains: [dev, `ws://127.0.0.1:${port}`] },
  });
}
