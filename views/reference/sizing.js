/** Tells the host how tall the content is, up to its maxHeight. A reported width would pin the frame, so it has none. */
export class Sizing {
  isFollowing = false;
  #bridge;
  #host;
  #said = "";
  #observer = new ResizeObserver(() => this.#report());

  /**
   * @param {import("./bridge.js").Bridge} bridge
   * @param {import("./host.js").Host} host
   */
  constructor(bridge, host) {
    this.#bridge = bridge;
    this.#host = host;
    host.subscribe(() => this.isFollowing && this.#report());
  }

  follow() {
    this.isFollowing = true;
    this.#said = "";
    this.#observer.observe(document.body);
    // The observer does not run in a frame that is out of sight, as one of no height is.
    this.#report();
  }

  pause() {
    this.isFollowing = false;
    this.#observer.disconnect();
  }

  /** @param {number} height that of the content */
  describe(height) {
    const most = this.#host.context.containerDimensions?.maxHeight;
    return { height: typeof most === "number" && most > 0 ? Math.min(height, most) : height };
  }

  #report() {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    const size = this.describe(height);
    // A frame that is not displayed has no height to tell.
    if ((!height && !this.#said) || JSON.stringify(size) === this.#said) return;
    this.#said = JSON.stringify(size);
    this.#bridge.notify("ui/notifications/size-changed", size);
  }
}
