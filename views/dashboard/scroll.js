// Each tab's scroll position, for when the reader comes back to it by a link, by Back or by a reload.
import { byId } from "../common/dom.js";
import { isNarrow } from "./list.js";
import { place } from "./place.js";

let onShow = "";

function view() {
  const { tab, run, variant, entry } = place();
  const detail = { catalogue: variant, traffic: entry, calls: "", verdicts: "", server: "" }[tab];
  // A narrow screen shows a detail in place of its list.
  return `scroll ${JSON.stringify([run, tab, isNarrow() ? detail : ""])}`;
}

const scrollers = () => [
  document.documentElement,
  ...document.querySelectorAll("main"),
  ...byId(place().tab).querySelectorAll(".list, .detail"),
];

export function rememberScroll() {
  history.scrollRestoration = "manual";
  const save = () => {
    if (onShow === view()) sessionStorage.setItem(onShow, JSON.stringify(scrollers().map((each) => each.scrollTop)));
  };
  // A scroll event comes a frame late, which may be after a click has changed the address.
  for (const type of ["scroll", "click"]) addEventListener(type, save, { capture: true });
}

/** @param {boolean} isDrawn whether the tab has its content yet */
export function restoreScroll(isDrawn) {
  if (onShow === view()) return;
  onShow = isDrawn ? view() : "";
  const saved = JSON.parse(sessionStorage.getItem(view()) ?? "[]");
  for (const [index, scroller] of scrollers().entries()) scroller.scrollTop = saved[index] ?? 0;
}
