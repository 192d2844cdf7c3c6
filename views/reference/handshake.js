import { brief, isObject } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { APPS_VERSION, DISPLAY_MODES } from "../common/spec.js";
import { addBanner } from "./banners.js";
import { markStep } from "./steps.js";

const PATIENCE_MS = 3000;
const LISTENING_MS = 100;

export class Handshake {
  method = "ui/initialize";
  #bridge;
  #host;

  /**
   * @param {import("./bridge.js").Bridge} bridge
   * @param {import("./host.js").Host} host
   * @param {string} version
   */
  constructor(bridge, host, version) {
    this.#bridge = bridge;
    this.#host = host;
    this.params = {
      protocolVersion: APPS_VERSION,
      appInfo: { name: "debug-server reference view", version },
      appCapabilities: { availableDisplayModes: DISPLAY_MODES },
    };
  }

  /** Asks once, as the official SDK does, so that a host which listens too late shows up. */
  async start() {
    if (parent === window) return this.#fail("This page is not in a frame, so it has no host.");
    this.mark("waiting", "waiting");
    /** @type {HTMLElement | undefined} */
    let silence;
    const timer = setTimeout(() => {
      silence = addBanner("warn", `No reply to ${this.method} yet.`, "A host must listen before it loads the view.");
    }, PATIENCE_MS);
    const reply = await this.#bridge.request(this.method, this.params);
    clearTimeout(timer);
    silence?.remove();
    if (!isObject(reply.result)) return this.#fail(`${this.method} got ${brief(reply.error ?? reply.result, 600)}`);
    this.#host.merge(reply.result.hostContext);
    // With no pause, a host that speaks straight after its reply would look like one that had waited for `initialized`.
    await pause(LISTENING_MS);
    this.#bridge.hostOrigin = reply.origin;
    this.confirm();
    this.#host.greet(reply.result);
  }

  confirm() {
    this.#bridge.notify("ui/notifications/initialized", {});
    this.mark("done");
  }

  /**
   * @param {"waiting" | "done" | "failed"} state
   * @param {string} [caption]
   */
  mark(state, caption) {
    markStep("handshake", state, caption);
  }

  /** @param {string} reason */
  #fail(reason) {
    this.mark("failed", "failed");
    addBanner("bad", "No handshake.", reason);
  }
}

/**
 * @param {import("./bridge.js").Bridge} bridge
 * @param {() => Promise<void>} beforeTeardown
 */
export function answerLifecycle(bridge, beforeTeardown) {
  bridge.answer("ping", () => ({}));
  bridge.answer("ui/resource-teardown", async (params) => {
    addBanner("warn", "The host announced teardown.", typeof params?.reason === "string" && brief(params.reason));
    await beforeTeardown();
    return {};
  });
}
