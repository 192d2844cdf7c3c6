// One variant's page: what it is, where it is served, and its exchange.
import { copyButton } from "../common/clipboard.js";
import { badge, element } from "../common/dom.js";
import { backLink, banner, clauseLink, copyable, facts, hostLink, muted, withRemarks } from "./parts.js";
import { inRun, linkTo } from "./place.js";
import { endpointUrl } from "./server.js";

/**
 * @typedef {{id: string, family: string, summary: string, scope: string, legality: Record<string, string>,
 *   expect: string, clauses: Record<string, string>,
 *   path: string, tool: string, arguments: object, pinnable: boolean,
 *   inGallery: boolean, needsStdio: boolean}} Variant
 * @typedef {{title: string, request: string[], response: string[], comparedWith: string | null,
 *   difference: string[]}} Step
 * @typedef {{era: string, url: string | null, notes: string[], steps: Step[], curl: string, curlStep: number}} Exchange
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
 * @param {string} askedEra
 * @param {{value?: Exchange, refusal?: Error}} [answer]
 */
export function variantPage(variant, askedEra, { value: exchange, refusal } = {}) {
  const era = exchange?.era ?? (askedEra || (Object.keys(variant.legality).at(-1) ?? ""));
  /** @param {object} value */
  const code = (value) => element("code", {}, JSON.stringify(value));
  return [
    backLink({ variant: "", era: "" }),
    element("div", { class: "row" }, element("h2", { class: "title mono" }, variant.id), legalityBadges(variant)),
    element("p", { class: "lead" }, variant.summary),
    variant.needsStdio
      ? copyable(`debug-server --stdio --variant ${variant.id}`, "Copy command")
      : copyable(endpointUrl(variant.path), "Copy URL"),
    facts([
      ["A good host", variant.expect],
      ...clauseFacts(variant.clauses),
      [
        variant.needsStdio ? "On stdio" : "On /mcp",
        variant.scope === "call" && code({ variant: variant.id, ...variant.arguments }),
      ],
      ["To pin it", variant.pinnable && code({ variant: variant.id, pin: true })],
      ["Gallery", variant.inGallery && element("code", {}, endpointUrl(`/gallery/${variant.family}/mcp`))],
    ]),
    element(
      "p",
      { class: "row" },
      !variant.needsStdio && hostLink("Render in the reference host", variant, { era }),
      eraSwitch(variant, era),
    ),
    element(
      "div",
      { class: "stack", "data-key": era },
      refusal
        ? banner("bad", refusal.message)
        : exchange
          ? exchangeParts(exchange, variant)
          : muted("The exchange has not loaded yet."),
    ),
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

/**
 * @param {Exchange} exchange
 * @param {Variant} variant
 */
function exchangeParts({ url, notes, steps, curl, curlStep }, variant) {
  // The server works the exchange out for the default run. Under another, only the path differs.
  const inChosenRun = (/** @type {string} */ text) => text.replaceAll(variant.path, () => inRun(variant.path));
  const command = url ? curl.replaceAll(url, () => endpointUrl(variant.path)) : curl;
  /** @param {(Node | string)[]} words */
  const heading = (...words) => element("h3", { class: "section row" }, words);
  return [
    ...notes.map((note) => element("p", { class: "banner info" }, note)),
    ...steps
      .filter((step) => step.difference.length)
      .flatMap((step) => [
        heading(`Difference from ${step.comparedWith}: ${step.title}`),
        difference(step.difference.map(inChosenRun)),
      ]),
    heading(
      "The exchange",
      element("small", { class: "muted push" }, "« » marks a comment. show --full prints everything."),
    ),
    ...steps.flatMap((step) => [
      wire(`→ ${step.title}`, step.request.map(inChosenRun)),
      wire("← the response", step.response.map(inChosenRun)),
    ]),
    heading(
      `Repeat ${steps[curlStep].title}`,
      element(
        "span",
        { "data-version": command },
        copyButton(() => command, url ? "Copy curl" : "Copy command"),
      ),
    ),
    element("pre", { class: "code" }, command),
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

/**
 * @param {Record<string, string>} clauses by era
 * @returns {[string, Node][]}
 */
function clauseFacts(clauses) {
  const [first, ...others] = new Set(Object.values(clauses));
  if (!others.length) return [["Clause", clauseLink(first)]];
  return Object.entries(clauses).map(([era, clause]) => [`Clause, ${era}`, clauseLink(clause)]);
}
