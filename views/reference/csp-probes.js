// Tries each directive of the CSP. The tries run in a srcdoc frame, which inherits the policy, so that what loads
// cannot change this view and a host does not take the violations for the view's own mistakes.

import { element } from "../common/dom.js";
import { pause } from "../common/pause.js";
import { PATIENCE_MS } from "./frame-facts.js";

/** @typedef {Record<string, "allowed" | "blocked" | "failed">} Loads */

/**
 * Runs in the inner frame as source text, so it uses nothing from this module.
 * @param {MessageEvent<Record<string, string> | null>} order the URL of each asset, or null if there is no server
 */
function tryEverything({ data: urls, ports: [port] }) {
  /** @type {Record<string, (outcome: string) => void>} */
  const settle = {};
  /** @type {Record<string, string>} */
  const byBlockedUri = { eval: "eval", "wasm-eval": "wasm", data: "data-image", blob: "worker" };
  addEventListener("securitypolicyviolation", ({ disposition, blockedURI, effectiveDirective }) => {
    if (disposition === "enforce")
      settle[byBlockedUri[blockedURI] ?? effectiveDirective.replace("-elem", "")]?.("blocked");
  });
  /** @type {(tag: string, properties: object) => any} */
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  /** @type {(tag: string, properties: object, event?: string) => Promise<unknown>} */
  const load = (tag, properties, event = "onload") =>
    new Promise((resolve, onerror) => add(tag, { [event]: resolve, onerror, ...properties }));
  // A blocked frame fires `load` too, so its page says that it came.
  /** @type {(frame: any) => Promise<unknown>} */
  const hear = (frame) =>
    new Promise((resolve) => addEventListener("message", ({ source }) => source === frame.contentWindow && resolve(1)));
  /** @type {Record<string, () => unknown>} */
  const tries = {
    eval: () => Function("")(),
    wasm: () => WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])),
    "data-image": () => load("img", { src: 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg"/>' }),
    worker: () =>
      new Promise((onmessage, onerror) => {
        const script = new Blob(["postMessage(1)"], { type: "text/javascript" });
        Object.assign(new Worker(URL.createObjectURL(script)), { onmessage, onerror });
      }),
    ...(urls && {
      "connect-src": () => fetch(urls.fetch),
      "script-src": () => load("script", { src: urls.script }),
      "style-src": () => load("link", { rel: "stylesheet", href: urls.style }),
      "img-src": () => load("img", { src: urls.image }),
      "font-src": () => new FontFace("probe", `url("${urls.font}")`).load(),
      "media-src": () => load("audio", { preload: "metadata", src: urls.media }, "onloadedmetadata"),
      "frame-src": () => hear(add("iframe", { src: urls.frame })),
      "object-src": () => load("object", { type: "image/png", data: urls.image }),
      "base-uri": () => (add("base", { href: urls.frame }).baseURI === urls.frame ? 1 : Promise.reject()),
    }),
  };
  port.postMessage(Object.keys(tries));
  for (const [name, attempt] of Object.entries(tries)) {
    new Promise((resolve) => {
      settle[name] = resolve;
      // The violation event may come after the failure that it explains.
      Promise.resolve()
        .then(attempt)
        .then(
          () => resolve("allowed"),
          () => setTimeout(resolve, 1000, "failed"),
        );
    }).then((outcome) => port.postMessage({ [name]: outcome }));
  }
}

/**
 * @param {string | null} server this server's address, the only one that is ever tried
 * @param {Record<string, string>} paths
 * @returns {Promise<Loads>}
 */
export async function probePolicy(server, paths) {
  const urls = server && Object.fromEntries(Object.entries(paths).map(([kind, path]) => [kind, server + path]));
  const { port1, port2 } = new MessageChannel();
  /** @type {Loads} */
  const loads = {};
  let open = 0;
  const finished = new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      const isPlan = Array.isArray(data);
      Object.assign(loads, isPlan ? Object.fromEntries(data.map((name) => [name, "failed"])) : data);
      open += isPlan ? data.length : -1;
      if (!open) resolve(loads);
    };
  });
  const frame = element("iframe", {
    class: "probe",
    inert: true,
    srcdoc: `<!doctype html><body><script>addEventListener("message", ${tryEverything}, {once: true})</script>`,
  });
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(urls, "*", [port2]), { once: true });
  console.info("debug-server: the CSP errors from about:srcdoc are probes, made on purpose. --no-probes stops them.");
  document.body.append(frame);
  await Promise.race([finished, pause(2 * PATIENCE_MS)]);
  frame.remove();
  port1.close();
  return loads;
}
