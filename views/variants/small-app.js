// The bridge of a small app that is right in itself. A variant adds one mistake, and calls `connect`.

/** @type {((entry: object) => void)[]} */
const watchers = [];
const app = {
  /** @param {string} text */
  show(text) {
    document.querySelector("#root")?.replaceChildren(text);
  },
  /** @param {any} result */
  onResult(result) {
    app.show(`The result: ${result.structuredContent?.marker ?? result.content?.[0]?.text ?? "empty"}`);
  },
  /** @type {() => void} */
  onConnected() {},
  connect() {
    // A driver of `test` watches this view as it does the reference view.
    const bridge = { log: { subscribe: (/** @type {any} */ watcher) => watchers.push(watcher) } };
    const config = { variant: { id: document.title } };
    dispatchEvent(new CustomEvent("debug-server:view", { detail: { config, bridge } }));
    addEventListener("message", ({ source, data }) => source === parent && data && receive(data));
    const appInfo = { name: "small app", version: "1.0.0" };
    send({ id: 1, method: "ui/initialize", params: { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} } });
  },
};

/** @param {object} fields */
function send(fields) {
  const message = { jsonrpc: "2.0", ...fields };
  for (const watcher of watchers) watcher({ direction: "out", message });
  parent.postMessage(message, "*");
}

/** @param {any} message */
function receive(message) {
  for (const watcher of watchers) watcher({ direction: "in", message, text: JSON.stringify(message) });
  const { id, method, params, result } = message;
  if (method === "ui/notifications/tool-result") app.onResult(params);
  else if (method && id !== undefined) send({ id, result: {} });
  else if (id === 1 && result) {
    document.documentElement.style.colorScheme = result.hostContext?.theme ?? "light";
    send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(reportHeight).observe(document.documentElement);
    app.onConnected();
  }
}

function reportHeight() {
  const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}
