import { isObject } from "../common/json-text.js";
import { DISPLAY_MODES } from "../common/spec.js";

/** What the host has said about itself. */
export class Host {
  /** @type {Record<string, any> | null} The result of `ui/initialize`. */
  greeting = null;
  /** @type {Record<string, any>} The first context, with each later change merged in. */
  context = {};
  /** @type {(() => void)[]} */
  #subscribers = [];
  /** @type {Promise<void>} Settles when the handshake is over. */
  ready = new Promise((resolve) => this.#subscribers.push(() => this.greeting && resolve()));

  /** @param {import("./bridge.js").Bridge} bridge */
  constructor(bridge) {
    bridge.on("ui/notifications/host-context-changed", (change) => this.merge(change));
    // The reply gives the resulting mode, whether or not the host announces it too.
    bridge.log.subscribe(({ direction, replyTo, message }) => {
      const displayMode = direction === "in" && replyTo === "ui/request-display-mode" && message.result?.mode;
      if (DISPLAY_MODES.includes(displayMode) && displayMode !== this.context.displayMode) this.merge({ displayMode });
    });
  }

  /** @param {string} capability */
  declares(capability) {
    return Boolean(this.greeting?.hostCapabilities?.[capability]);
  }

  /**
   * Calls `subscriber` now and after each change.
   * @param {() => void} subscriber
   */
  subscribe(subscriber) {
    this.#subscribers.push(subscriber);
    subscriber();
  }

  /** @param {Record<string, any>} greeting */
  greet(greeting) {
    this.greeting = greeting;
    this.merge({});
  }

  /** @param {unknown} change */
  merge(change) {
    if (isObject(change)) this.context = { ...this.context, ...change };
    for (const subscriber of this.#subscribers) subscriber();
  }
}
