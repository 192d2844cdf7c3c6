import { byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { get } from "./api.js";
import { choosePane, markCurrent, matcher, moveByKeys, showItems } from "./list.js";
import { endpointField, failure, hostLink, knownGoodLink, setOptions } from "./parts.js";
import { linkTo, place } from "./place.js";
import { legalityBadges, variantPage } from "./variant.js";

/** @typedef {import("./variant.js").Variant} Variant */

const search = /** @type {HTMLInputElement} */ (byId("search"));
const family = /** @type {HTMLSelectElement} */ (byId("family"));
const legality = /** @type {HTMLSelectElement} */ (byId("legality"));
const list = byId("variants");
const detail = byId("variant");
/** @type {Variant[]} */
let variants = [];
let onShow = "";

export async function loadCatalogue() {
  try {
    variants = await get("variants");
  } catch (error) {
    return detail.replaceChildren(failure(error));
  }
  setOptions(family, [["", "All families"], ...families().map((name) => [name])]);
  for (const control of [search, family, legality]) control.addEventListener("input", showList);
  moveByKeys(list, search);
  showCatalogue();
}

export function showCatalogue() {
  const { tab, run, variant: id, era } = place();
  if (tab !== "catalogue" || !variants.length) return;
  showList()?.scrollIntoView({ block: "nearest" });
  choosePane(byId("catalogue"), Boolean(id));
  if (onShow === JSON.stringify([run, id, era])) return;
  onShow = JSON.stringify([run, id, era]);
  byId("quick-start").replaceChildren(endpointField(), knownGoodLink());
  const variant = variants.find((each) => each.id === id);
  const unknown = id ? [failure(`No variant is named ${id}.`)] : [];
  detail.replaceChildren(...(variant ? variantPage(variant, era) : [...unknown, ...welcome()]));
  detail.scrollTop = 0;
}

const families = () => [...new Set(variants.map((variant) => variant.family))];

function showList() {
  const matches = matcher(search.value);
  const found = variants.filter(
    (variant) =>
      ["", variant.family].includes(family.value) &&
      ["", ...Object.values(variant.legality)].includes(legality.value) &&
      matches(`${variant.id} ${variant.summary} ${variant.expect}`),
  );
  // Those whose id matches come first.
  found.sort((one, other) => Number(matches(other.id)) - Number(matches(one.id)));
  showItems(list, found, (variant) => [variant.id, place().run], row);
  byId("matches").textContent = count(found.length, "variant");
  return markCurrent(list, place().variant);
}

/** @param {Variant} variant */
function row(variant) {
  return element(
    "a",
    { href: linkTo({ tab: "catalogue", variant: variant.id }), "data-id": variant.id },
    element("span", { class: "row" }, element("b", { class: "mono" }, variant.id), legalityBadges(variant)),
    element("span", { class: "muted clipped" }, variant.summary),
  );
}

function welcome() {
  /** @param {string} name */
  const example = (name) => {
    const members = variants.filter((variant) => variant.family === name);
    const [first] = members;
    const era = "modern" in first.legality ? "modern" : "legacy";
    return element(
      "div",
      { class: "card stack" },
      element(
        "h3",
        { class: "row" },
        name,
        element("small", { class: "muted push" }, count(members.length, "variant")),
      ),
      element("p", {}, "Render ", hostLink(first.id, first, { era, style: "mono" })),
      element("p", { class: "muted" }, first.summary),
    );
  };
  return [
    element("h2", { class: "title" }, "See what a host does with every shape"),
    element("p", {}, "Add this URL to your host and call debug-tool. Traffic, Calls and Verdicts then fill in."),
    endpointField(),
    element("p", { class: "row" }, knownGoodLink(), element("span", { class: "muted" }, "It needs no other host.")),
    element("h3", { class: "section" }, "Or choose a variant: one way to answer that is valid, unusual or broken"),
    element("div", { class: "tiles" }, families().map(example)),
  ];
}
