// A driver runs this in every frame before the frame's own scripts. In the reference view, it passes on what happens.
{
  /** @type {any} */
  const scope = globalThis;
  const tell = (/** @type {object} */ news) => scope.debugServerSaw(JSON.stringify(news));
  const PROBE_KEY = "debug-server/probe";

  /** @param {import("../reference/main.js").View} view */
  const watch = ({ config, bridge }) => {
    const awaitsReport = Boolean(scope.debugServerProbes && config.probes?.automatic);
    if (config.probes) config.probes.automatic = awaitsReport;
    const triesCall = Boolean(config.tryTool);
    tell({ kind: "started", variant: config.variant?.id, loads: config.csp?.expected, triesCall, awaitsReport });

    /** @type {unknown} */
    let ownCall;
    bridge.log.subscribe(({ direction, message, text }) => {
      const { id, method, params, error, result } = message ?? {};
      if (direction === "out") {
        if (method === "ui/notifications/initialized") tell({ kind: "initialized" });
        if (method === "tools/call" && triesCall && !params._meta?.[PROBE_KEY]) ownCall ??= id;
      } else if (direction === "in") {
        if (/^ui\/notifications\/tool-input(-partial)?$/.test(method)) tell({ kind: "input" });
        if (method === "ui/notifications/tool-result") tell({ kind: "result", text });
        if (method === "ui/notifications/tool-cancelled") tell({ kind: "cancelled" });
        if (!method && id !== undefined && id === ownCall)
          tell({ kind: "answered", refused: !!(error || result?.isError) });
      }
    });

    const root = document.documentElement;
    const onReport = () => ["sent", "refused"].includes(root.dataset.report ?? "") && tell({ kind: "reported" });
    new MutationObserver(onReport).observe(root, { attributeFilter: ["data-report"] });
  };

  // A host that writes the view into a frame erases that frame's listeners, but leaves its functions alone.
  const dispatch = scope.dispatchEvent;
  scope.dispatchEvent = (/** @type {CustomEvent} */ event) => {
    if (event.type === "debug-server:view") watch(event.detail);
    if (event.type === "debug-server:load") tell({ kind: "load", load: event.detail });
    return dispatch.call(scope, event);
  };
}
