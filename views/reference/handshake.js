import { brief, isObject } from "../common/json-text.js";
import { addBanner } from "./banners.js";
import { markStep } from "./steps.js";

const APPS_VERSION = "2026-01-26";
const PATIENCE_MS = 3000;
export const DISPLAY_MODES = ["inline", "fullscreen", "pip"];

/**
 * Asks once, as the official SDK does, so that a host which listens too late shows up.
 * @param {import("./bridge.js").Bridge} bridge
 * @param {import("./host.js").Host} host
 * @param {string} version
 */
export async function shakeHands(bridge, host, version) {
  if (parent === window) return fail("This page is not in a frame, so it has no host.");
  markStep("handshake", "waiting", "waiting");
  /** @type {HTMLElement | undefined} */
  let silence;
  const timer = setTimeout(() => {
    silence = addBanner("warn", "No reply to ui/initialize yet.", "A host must listen before it loads the view.");
  }, PATIENCE_MS);
  const reply = await bridge.request("ui/initialize", {
    protocolVersion: APPS_VERSION,
    appInfo: { name: "debug-server reference view", version },
    appCapabilities: { availableDisplayModes: DISPLAY_MODES },
  });
  clearTimeout(timer);
  silence?.remove();
  if (!isObject(reply.result)) return fail(`ui/initialize got ${brief(reply.error ?? reply.result, 600)}`);
  bridge.hostOrigin = reply.origin;
  bridge.notify("ui/notifications/initialized", {});
  markStep("handshake", "done");
  host.greet(reply.result);
}

/** @param {string} reason */
function fail(reason) {
  markStep("handshake", "failed", "failed");
  addBanner("bad", "No handshake.", reason);
}

/** @param {import("./bridge.js").Bridge} bridge */
export function answerLifecycle(bridge) {
  bridge.answer("ping", () => ({}));
  bridge.answer("ui/resource-teardown", (params) => {
    addBanner("warn", "The host announced teardown.", typeof params?.reason === "string" && brief(params.reason));
    return {};
  });
}
