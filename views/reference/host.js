import { isObject } from "../common/json-text.js";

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
    bridge.on("ui/notifications/host-context-changed", (change) => this.#merge(change));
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
    this.#merge(greeting.hostContext);
  }

  /** @param {unknown} change */
  #merge(change) {
    if (isObject(change)) this.context = { ...this.context, ...change };
    for (const subscriber of this.#subscribers) subscriber();
  }
}
