import { byId } from "../common/dom.js";

/**
 * Moves one step of the strip that shows how far the view got.
 * @param {"script" | "handshake" | "input" | "result"} step
 * @param {"waiting" | "done" | "failed"} state
 */
export function markStep(step, state, caption = `at ${Math.round(performance.now()).toLocaleString("en-US")} ms`) {
  const node = byId(`step-${step}`);
  node.dataset.state = state;
  node.lastElementChild?.replaceChildren(caption);
}
