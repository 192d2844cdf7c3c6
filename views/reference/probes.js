// The requests and loads by which the view tries the host.
import { brief } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { probePolicy } from "./csp-probes.js";
import { PATIENCE_MS } from "./frame-facts.js";
import { PROBE_KEY } from "./observer.js";

// Its error shows in every log, so the name explains it.
const MISSING_URI = "debug://trial/missing-on-purpose";

/** @param {import("./bridge.js").Reply} reply */
export const refusalIn = ({ result, error }) =>
  error || result?.isError ? brief(error?.message ?? error ?? result.content?.[0]?.text ?? result) || "An error." : "";

/**
 * Sends a request that no person asked for.
 * @param {import("./main.js").View} view
 * @param {string} probe
 * @param {string} method
 */
export const ask = ({ bridge }, probe, method, params = {}) =>
  bridge.request(method, { ...params, _meta: { [PROBE_KEY]: probe } });

/**
 * None of these has an effect that a person sees. Returns what became of the loads.
 * @param {import("./main.js").View} view
 * @param {boolean} hasTools
 */
export async function probeHost(view, hasTools) {
  const { config, host } = view;
  const { displayMode: mode, availableDisplayModes: modes } = host.context;
  const replies = Promise.all([
    ask(view, "ping", "ping"),
    ask(view, "unknown", "ui/no-such-method"),
    ask(view, "read", "resources/read", { uri: config.probes.sampleUri }),
    ask(view, "missing", "resources/read", { uri: MISSING_URI }),
    hasTools && ask(view, "tools", "tools/list"),
    ask(view, "resources", "resources/list"),
    Array.isArray(modes) && modes.includes(mode) && ask(view, "mode", "ui/request-display-mode", { mode }),
  ]);
  const patience = pause(PATIENCE_MS);
  const loads = await probePolicy(config.server, config.probes.paths).catch(() => ({}));
  await Promise.race([replies, patience]);
  return { target: config.server && new URL(config.server).origin, loads };
}

/**
 * One at a time, and none after a refusal, which it returns: a person may have to approve each.
 * @param {import("./main.js").View} view
 * @param {string} mount
 */
export async function probeCalls(view, mount) {
  const { sample, modelOnlyTool } = view.config.probes;
  const trial = { name: "debug-log", arguments: { type: "view-probe", payload: { mount, sample } } };
  const refusal = refusalIn(await ask(view, "call", "tools/call", trial));
  if (refusal || !modelOnlyTool) return refusal;
  const forbidden = ask(view, "model-only", "tools/call", { name: modelOnlyTool, arguments: { mount } });
  await Promise.race([forbidden, pause(PATIENCE_MS)]);
  return "";
}
