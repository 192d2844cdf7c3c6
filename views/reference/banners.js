import { byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";

const MOST_BANNERS = 12;
const overflow = element("p", { class: "muted" });
let dropped = 0;

/**
 * @param {string} tone
 * @param {string} title
 * @param {import("../common/dom.js").Child[]} details
 */
export function banner(tone, title, ...details) {
  return element("div", { class: `banner ${tone}` }, element("b", { class: tone }, title), " ", details);
}

/**
 * Puts a banner at the top of the view.
 * @param {Parameters<typeof banner>} parts
 */
export function addBanner(...parts) {
  const banners = byId("banners");
  overflow.remove();
  if (banners.children.length >= MOST_BANNERS) {
    banners.lastElementChild?.replaceWith(overflow);
    overflow.textContent = `${count(++dropped, "more notice")} dropped here.`;
  }
  return banners.appendChild(banner(...parts));
}
