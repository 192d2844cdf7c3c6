// Measures the frame against the size that the host promised, and against the height that the view asked for.
import { isObject } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { PATIENCE_MS } from "./frame-facts.js";
import { abridge } from "./report-values.js";

/** @typedef {{hasFitted: boolean, asked?: number, width: number, height: number, container: any}} Size */

const SLACK = 4;

/** @type {(wanted: unknown, real: number) => boolean} */
const fits = (wanted, real) => typeof wanted !== "number" || Math.abs(wanted - real) <= SLACK;

/** @param {Size} size */
const wantedHeight = ({ asked, container }) => asked && Math.min(asked, container.maxHeight || Infinity);

export class FrameSize {
  #view;
  /** @type {number | undefined} */
  #asked;
  /** The last fixed dimensions that the frame was seen to have. A host need not announce that its window was resized. */
  #fitted = "";
  #unchanged = { state: "", since: 0 };
  /** @type {Size | undefined} */
  #latest;
  /** @type {Size | undefined} The first time that the frame lacked its fixed dimensions. */
  #misfit;
  /** @type {Size | undefined} A height that the frame did not take, and has not reached since. */
  #unmet;

  /**
   * @param {import("./main.js").View} view
   * @param {() => void} onChange called when there may be something new to measure
   */
  constructor(view, onChange) {
    this.#view = view;
    addEventListener("resize", onChange);
    document.addEventListener("visibilitychange", onChange);
    view.bridge.log.subscribe(({ direction, message }) => {
      if (direction !== "out" || message?.method !== "ui/notifications/size-changed") return;
      // A height that was typed by hand may be one that no host can give.
      const isOfContent = view.sizing.isFollowing && Number.isFinite(message.params?.height);
      this.#asked = isOfContent ? message.params.height : undefined;
      onChange();
    });
  }

  get facts() {
    return { size: this.#misfit ?? this.#latest ?? null, unmetSize: this.#unmet ?? null };
  }

  /** Changes when a verdict may. */
  get state() {
    return [this.#latest, this.#misfit, this.#unmet].map(Boolean).join();
  }

  /** Waits until the frame is right, or the host has had its time. A host may put off layout in a hidden tab. */
  async measure() {
    const began = performance.now();
    while (!document.hidden && innerWidth && performance.now() < began + 2 * PATIENCE_MS) {
      const size = this.#now();
      const isFixed = "height" in size.container;
      const isFollowed = isFixed || fits(wantedHeight(size), size.height);
      const isLate = performance.now() > this.#unchanged.since + PATIENCE_MS;
      if (isLate && !size.hasFitted) this.#misfit ??= size;
      if (isLate && !isFollowed) this.#unmet ??= size;
      if (isFollowed && size.asked && !isFixed && this.#hasReachedUnmet(size.height)) this.#unmet = undefined;
      if ((size.hasFitted || this.#misfit) && (isFollowed || this.#unmet)) {
        this.#latest = size;
        return;
      }
      await pause(50);
    }
  }

  /**
   * A host that was only slow gets there in the end. One that never grows, or never shrinks, does not.
   * @param {number} height
   */
  #hasReachedUnmet(height) {
    const wanted = this.#unmet && wantedHeight(this.#unmet);
    return wanted && this.#unmet && (wanted > this.#unmet.height ? height >= wanted - SLACK : height <= wanted + SLACK);
  }

  /** @returns {Size} */
  #now() {
    const { containerDimensions, displayMode } = this.#view.host.context;
    const container = isObject(containerDimensions) ? abridge(containerDimensions) : {};
    // In the other modes the host decides the height, whether or not it says so.
    const asked = ["fullscreen", "pip"].includes(displayMode) ? undefined : this.#asked;
    const [width, height] = [innerWidth, innerHeight];
    const fixed = JSON.stringify([container.width, container.height]);
    if (fits(container.width, width) && fits(container.height, height)) this.#fitted = fixed;
    // A frame that has just the height that the view asked for was not resized with the window.
    const followsView = asked !== undefined && fits(asked, height) && !fits(container.height, height);
    const size = {
      hasFitted: this.#fitted === fixed && !followsView,
      width,
      height,
      container,
      ...(asked && { asked }),
    };
    const state = JSON.stringify(size);
    if (state !== this.#unchanged.state) this.#unchanged = { state, since: performance.now() };
    return size;
  }
}
