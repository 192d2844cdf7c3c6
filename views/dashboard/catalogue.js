import { byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { update } from "../common/update.js";
import { get } from "./api.js";
import { matcher, moveByKeys, rowAttributes } from "./list.js";
import { backLink, banner, endpointField, hostLink, knownGoodLink, setOptions } from "./parts.js";
import { bind, IS_RELAY, linkTo, place } from "./place.js";
import { fixtureBadge, loadFixtures, relayedVariantPage, relayWelcome } from "./relay.js";
import { Answers, server } from "./server.js";
import { legalityBadges, variantPage } from "./variant.js";

/** @typedef {import("./variant.js").Variant} Variant */

/** @type {Answers<Variant[]>} */
const listings = new Answers();
/** @type {Answers<import("./variant.js").Exchange>} */
const exchanges = new Answers();

const variants = () => listings.get("all")?.value ?? [];
const families = () => [...new Set(variants().map((variant) => variant.family))];
const chosenVariant = () => variants().find((variant) => variant.id === place().variant);
const exchangeKey = () => `${server.instance} ${place().variant} ${place().era}`;

/** @type {import("./main.js").Tab} */
export const catalogueTab = {
  start() {
    for (const part of /** @type {const} */ (["search", "family", "legality"])) bind(byId(part), part);
    moveByKeys(byId("variants"), byId("search"));
  },

  async load(showProgress) {
    if (IS_RELAY) await loadFixtures();
    await listings.load("all", server.instance, () => get("variants"));
    const variant = chosenVariant();
    if (!variant || IS_RELAY) return;
    showProgress();
    const path = `variants/${variant.id}/exchange?${new URLSearchParams({ era: place().era })}`;
    await exchanges.load(exchangeKey(), "", () => get(path));
  },

  checked: () => listings.get("all")?.checked,
  chosen: () => place().variant,

  draw() {
    const { variant: id, era, family } = place();
    setOptions(byId("family"), families(), family, "All families");
    drawList();
    update(byId("quick-start"), !IS_RELAY && [endpointField(), knownGoodLink()]);
    const variant = chosenVariant();
    const unknown = [backLink({ variant: "" }), banner("bad", `No variant is named ${id}.`)];
    const page = variant
      ? IS_RELAY
        ? relayedVariantPage(variant)
        : variantPage(variant, era, exchanges.get(exchangeKey()))
      : [...(id ? unknown : []), ...(IS_RELAY ? relayWelcome() : welcome())];
    update(byId("variant"), element("div", { class: "stack", "data-key": id }, page));
  },
};

function drawList() {
  const here = place();
  const matches = matcher(here.search);
  const found = variants().filter(
    (variant) =>
      ["", variant.family].includes(here.family) &&
      ["", ...Object.values(variant.legality)].includes(here.legality) &&
      matches(`${variant.id} ${variant.summary} ${variant.expect}`),
  );
  // Those whose id matches come first.
  found.sort((one, other) => Number(matches(other.id)) - Number(matches(one.id)));
  const tabStop = (found.find((variant) => variant.id === here.variant) ?? found[0])?.id;
  /** @param {Variant} variant */
  const row = (variant) =>
    element(
      "a",
      { href: linkTo({ variant: variant.id, era: "" }, here), ...rowAttributes(variant.id, here.variant, tabStop) },
      element(
        "span",
        { class: "row" },
        element("b", { class: "mono" }, variant.id),
        fixtureBadge(variant),
        legalityBadges(variant),
      ),
      element("span", { class: "muted clipped" }, variant.summary),
    );
  update(byId("variants"), found.map(row));
  update(byId("matches"), count(found.length, "variant"));
}

function welcome() {
  /** @param {string} name */
  const example = (name) => {
    const members = variants().filter((variant) => variant.family === name);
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
