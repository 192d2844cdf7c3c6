import { byId, element } from "../common/dom.js";

const MOST_BANNERS = 12;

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
  if (banners.children.length >= MOST_BANNERS) banners.lastElementChild?.remove();
  return banners.appendChild(banner(...parts));
}
