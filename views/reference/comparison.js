// Shows what the server sent against what this view received.
import { badge, byId, element } from "../common/dom.js";
import { brief, count, isObject } from "../common/json-text.js";
import { CHANGE_TONES } from "../common/tones.js";
import { INPUT, RESULT } from "./observer.js";
import { compare } from "./outline.js";
import { button, copyJson, muted, row } from "./parts.js";

/** @import { Reporter } from "./reporter.js" */
/** @import { Difference } from "./outline.js" */

const MOST_ROWS = 40;
const ENVELOPE = /^\/result\/(resultType$|_meta\/io\.modelcontextprotocol~1)/;

/**
 * @param {Reporter} reporter
 * @returns {{fields: Difference[], notCompared: string[]}}
 */
function comparison(reporter) {
  const { observer, sent } = reporter;
  /** @type {Difference[]} */
  const fields = [];
  const notCompared = [];
  for (const [name, method, ours] of [
    ["arguments", INPUT, sent?.input],
    ["result", RESULT, sent?.hadResult && sent.result],
  ]) {
    const theirs = observer.outlineOf(method);
    try {
      if (ours && theirs) fields.push(...compare(`/${name}`, ours, theirs));
      else notCompared.push(`${name}: ${observer.first.has(method) ? obstacle(reporter) : "none arrived."}`);
    } catch {
      notCompared.push(`${name}: the host changed the server's account of what it sent.`);
    }
  }
  return { fields, notCompared };
}

/** @param {Reporter} reporter */
function obstacle({ sent, refusals, hasStarted, observer }) {
  if (!hasStarted) return "the view has not asked the server what it sent.";
  if (sent?.hadResult === observer.first.has(RESULT)) {
    return sent.call ? "too many fields, or nested too deep." : "the server cannot tell which call this was.";
  }
  if (!refusals.read) return "waiting for the host to pass on a read.";
  return `the host refused the view's read (${refusals.read})${refusals.call && " and passes on none of its tool calls"}.`;
}

/**
 * With no word from the server, the arguments still say which channels a plain call asks for.
 * @param {Reporter} reporter
 */
function missingByArguments({ observer, sent, refusals }) {
  const [input, result] = [observer.received(INPUT), observer.received(RESULT)];
  const isPlain = observer.first.has(INPUT) && !input.rawResult && (input.variant ?? "none") === "none";
  if (sent || !refusals.read || !isPlain || !isObject(result)) return [];
  const missing = {
    content: !result.content?.length,
    structuredContent: input.includeStructuredContent !== false && !result.structuredContent,
    _meta: input.includeMeta !== false && !result._meta?.debugInfo,
    isError: input.simulateError === true && result.isError !== true,
  };
  return Object.entries(missing).flatMap(([name, isMissing]) => (isMissing ? name : []));
}

/**
 * Everything that the view knows, to paste into a bug report.
 * @param {Reporter} reporter
 */
function copyReport(reporter) {
  return copyJson(
    () => ({
      sentAgainstReceived: { ...comparison(reporter), askedForButAbsent: missingByArguments(reporter) },
      refusals: reporter.refusals,
      verdicts: reporter.verdicts,
      observations: reporter.report(),
    }),
    "Copy report",
  );
}

/**
 * An outline's "text of 5 #1f" in plain words. The checksum stays, since two values of one size differ only in that.
 * @param {string} description
 */
function spelledOut(description) {
  const [, kind, size, sum] = /^(text|list|object) of (\d+) (#\w+)$/.exec(description) ?? [];
  const unit = { text: "character", list: "item", object: "key" }[kind];
  return unit ? `${count(Number(size), unit)} (${sum})` : description;
}

/** @param {Difference} difference */
function differenceRow({ path, change, sent, received }) {
  const detail = [sent && `sent ${spelledOut(sent)}`, received && `received ${spelledOut(received)}`]
    .filter(Boolean)
    .join(", ");
  const [tone, note] = ENVELOPE.test(path)
    ? ["", "the protocol's own, not the tool's"]
    : [CHANGE_TONES[change], detail];
  const parts = [badge(change, tone), element("code", {}, brief(path)), muted(brief(note))];
  return element("div", { class: "row", "data-change": change, "data-path": path }, parts);
}

/** @param {Reporter} reporter */
export function showComparison(reporter) {
  const card = byId("comparison");
  const [summary, body] = [element("span", { class: "row" }), element("div", { class: "stack" })];
  const start = button("Compare", () => reporter.run(true), "quiet");
  const copy = element("span", { class: "push" }, start, copyReport(reporter));
  card.append(row(element("h2", {}, "Sent against received"), summary, copy), body);
  reporter.subscribe(() => {
    card.hidden = reporter.state === "waiting";
    start.hidden = reporter.hasStarted;
    if (card.hidden) return;
    const { fields, notCompared } = comparison(reporter);
    const altered = fields.filter(({ change }) => change !== "intact");
    const intact = fields.filter(({ change }) => change === "intact").map(({ path }) => path);
    const isHarmless = altered.every(({ path }) => ENVELOPE.test(path));
    const missing = missingByArguments(reporter);
    const absence = `The arguments ask for ${missing.join(" and ")}, which did not arrive: the host dropped it, unless a variant or a refusal left it out.`;
    summary.replaceChildren(
      altered.length ? badge(count(altered.length, "difference"), isHarmless ? "" : "warn") : "",
      notCompared.length ? badge(fields.length ? "compared in part" : "not compared") : "",
      altered.length || notCompared.length ? "" : badge("intact", "good"),
    );
    body.replaceChildren(
      ...altered.slice(0, MOST_ROWS).map(differenceRow),
      altered.length > MOST_ROWS ? muted(`And ${altered.length - MOST_ROWS} more; the report has them all.`) : "",
      missing.length ? element("p", { class: "warn" }, absence) : "",
      ...["/arguments", "/result"].map((root) => intactRow(root, intact)),
      ...notCompared.map((reason) => muted(`Not compared, ${reason}`)),
    );
  });
}

/**
 * @param {string} root
 * @param {string[]} paths
 */
function intactRow(root, paths) {
  const names = paths.filter((path) => path.startsWith(root)).map((path) => path.slice(root.length + 1));
  const where = names[0] ? [element("code", {}, brief(names.join(", "), 400)), muted(` in ${root}`)] : [root];
  const parts = [badge("intact", "good"), " ", ...where];
  return names.length ? element("p", { "data-change": "intact", "data-path": root }, parts) : "";
}
