// One variant's page: what it is, where it is served, and its exchange.
import { copyButton } from "../common/clipboard.js";
import { badge, element } from "../common/dom.js";
import { get } from "./api.js";
import { backLink, clauseLink, copyable, facts, failure, hostLink } from "./parts.js";
import { endpointUrl, linkTo } from "./place.js";

/**
 * @typedef {{id: string, family: string, summary: string, scope: string, legality: Record<string, string>,
 *   expect: string, clause: string, path: string, tool: string, arguments: object, pinnable: boolean,
 *   inGallery: boolean}} Variant
 * @typedef {{title: string, request: string[], response: string[], comparedWith: string | null,
 *   difference: string[]}} Step
 */

/** @type {Record<string, string>} */
const TONES = { valid: "good", unusual: "warn", violation: "bad" };
/** @type {Record<string, string>} */
const SIGNS = { "+": "added", "-": "removed", "@": "where" };

/** @param {Variant} variant */
export function legalityBadges({ legality }) {
  const badges =
    legality.legacy === legality.modern
      ? [badge(legality.modern, TONES[legality.modern])]
      : Object.entries(legality).map(([era, word]) => badge(`${era}: ${word}`, TONES[word]));
  return element("span", { class: "row push" }, badges);
}

/**
 * @param {Variant} variant
 * @param {string | null} era
 */
export function variantPage(variant, era) {
  /** @param {string} shownEra */
  const render = (shownEra) => hostLink("Render in the reference host", variant, { era: shownEra });
  const actions = element("p", { class: "row" }, render(era ?? Object.keys(variant.legality).at(-1) ?? ""));
  const exchange = element("div", { class: "stack" }, element("p", { class: "muted" }, "Working out the exchange…"));
  get(`variants/${variant.id}/exchange?${new URLSearchParams({ era: era ?? "" })}`).then(
    (shown) => {
      if (!era && shown.era !== Object.keys(variant.legality).at(-1)) actions.replaceChildren(render(shown.era));
      actions.append(eraSwitch(variant, shown.era));
      exchange.replaceChildren(...exchangeParts(shown));
    },
    (error) => exchange.replaceChildren(failure(error)),
  );
  /** @param {object} value */
  const code = (value) => element("code", {}, JSON.stringify(value));
  return [
    backLink(),
    element("div", { class: "row" }, element("h2", { class: "title mono" }, variant.id), legalityBadges(variant)),
    element("p", { class: "lead" }, variant.summary),
    copyable(endpointUrl(variant.path), "Copy URL"),
    facts([
      ["A good host", variant.expect],
      ["Clause", clauseLink(variant.clause)],
      ["On /mcp", variant.scope === "call" && code({ variant: variant.id, ...variant.arguments })],
      ["To pin it", variant.pinnable && code({ variant: variant.id, pin: true })],
      ["Gallery", variant.inGallery && element("code", {}, endpointUrl(`/gallery/${variant.family}/mcp`))],
    ]),
    actions,
    exchange,
  ];
}

/**
 * @param {Variant} variant
 * @param {string} shownEra
 */
function eraSwitch(variant, shownEra) {
  const links = Object.keys(variant.legality).map((era) =>
    element("a", { href: linkTo({ variant: variant.id, era }), "aria-current": era === shownEra && "true" }, era),
  );
  return element("span", { class: "switch push", role: "group", "aria-label": "Era" }, links);
}

/** @param {{notes: string[], steps: Step[], curl: string, curlStep: number}} shown */
function exchangeParts({ notes, steps, curl, curlStep }) {
  /** @param {(Node | string)[]} words */
  const heading = (...words) => element("h3", { class: "section row" }, words);
  return [
    ...notes.map((note) => element("p", { class: "banner info" }, note)),
    ...steps
      .filter((step) => step.difference.length)
      .flatMap((step) => [heading(`Difference from ${step.comparedWith}: ${step.title}`), difference(step.difference)]),
    heading(
      "The exchange",
      element("small", { class: "muted push" }, "« » marks a remark. show --full leaves nothing out."),
    ),
    ...steps.flatMap((step) => [wire(`→ ${step.title}`, step.request), wire("← the response", step.response)]),
    heading(
      `Repeat ${steps[curlStep].title}`,
      copyButton(() => curl, "Copy curl"),
    ),
    element("pre", { class: "code" }, curl),
  ];
}

/** @param {string[]} lines */
function difference(lines) {
  const rows = lines.map((line) => element("div", { class: SIGNS[line[0]] }, withRemarks(line)));
  return element("div", { class: "code mono difference" }, rows);
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
function wire(title, lines) {
  const caption = element("figcaption", {}, title);
  return element("figure", { class: "code" }, caption, element("pre", {}, withRemarks(lines.join("\n"))));
}

/** @param {string} text */
function withRemarks(text) {
  return text.split(/(«[^«»]*»)/).map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
}
