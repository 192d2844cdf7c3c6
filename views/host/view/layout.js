import { byId, element } from "../../common/dom.js";
import { LIMITS } from "../limits.js";
import { warn } from "../page/notices.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */

/** Where a view's frame sits on the page, and how large it is. */
export class Layout {
  mode = "inline";
  #stage = byId("stage");
  #holder = byId("frame");

  /**
   * @param {HTMLIFrameElement} frame
   * @param {Json} meta
   * @param {() => void} onResize
   */
  constructor(frame, meta, onResize) {
    this.frame = frame;
    this.#holder.dataset.border = String(meta.prefersBorder !== false);
    this.#holder.replaceChildren(frame);
    this.observer = new ResizeObserver(onResize);
    this.observer.observe(this.#holder);
  }

  /** Inline, the width is fixed and the view chooses its height. In the other modes both are fixed. */
  get dimensions() {
    const { clientWidth: width, clientHeight: height } = this.frame;
    return this.mode === "inline" ? { width, maxHeight: LIMITS.viewHeight } : { width, height };
  }

  /** @param {unknown} height */
  followHeight(height) {
    if (height === undefined) return;
    if (typeof height !== "number" || !(height >= 0)) {
      return warn(
        `The view's height is ${quote(height)}, not a number of pixels.`,
        "A host ignores that report.",
        "bad-message",
      );
    }
    this.frame.style.setProperty("--height", `${Math.min(Math.ceil(height), LIMITS.viewHeight)}px`);
    document.documentElement.dataset.height = String(height);
    this.#holder.dataset.flat = String(height === 0);
    if (height > LIMITS.viewHeight) {
      warn(
        `The view asks for more than the maxHeight of ${LIMITS.viewHeight} px.`,
        "A host stops growing it there.",
        "too-tall",
      );
    }
  }

  /**
   * @param {string[]} modes
   * @param {(mode: string) => void} choose
   */
  offerModes(modes, choose) {
    const button = (/** @type {string} */ mode) =>
      element(
        "button",
        { type: "button", value: mode, "data-testid": `mode-${mode}`, onclick: () => choose(mode) },
        mode,
      );
    byId("modes").replaceChildren(...(modes.some((mode) => mode !== "inline") ? modes.map(button) : []));
    this.show(this.mode);
  }

  /** @param {string} mode */
  show(mode) {
    this.mode = mode;
    this.#stage.dataset.mode = mode;
    for (const button of byId("modes").querySelectorAll("button")) button.ariaPressed = String(button.value === mode);
  }

  remove() {
    this.observer.disconnect();
    this.frame.remove();
    delete document.documentElement.dataset.height;
    delete this.#holder.dataset.flat;
    this.offerModes([], () => {});
    this.show("inline");
  }
}
