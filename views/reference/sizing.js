/** Tells the host how tall the content is. It leaves the width to the host: a reported one would pin the frame. */
export class Sizing {
  #bridge;
  #height = 0;
  #observer = new ResizeObserver(() => this.#report());

  /** @param {import("./bridge.js").Bridge} bridge */
  constructor(bridge) {
    this.#bridge = bridge;
  }

  follow() {
    this.#height = 0;
    this.#observer.observe(document.body);
    // The observer does not run in a frame that is out of sight, as one of no height is.
    this.#report();
  }

  pause() {
    this.#observer.disconnect();
  }

  /** @param {number} height that of the content */
  describe(height) {
    return { height };
  }

  #report() {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    if (height === this.#height) return;
    this.#height = height;
    this.#bridge.notify("ui/notifications/size-changed", this.describe(height));
  }
}
