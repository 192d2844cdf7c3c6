// Shows, for each call, what one side sent against what the other received.
import { badge, byId, element } from "../common/dom.js";
import { brief, count, isObject, spelledOut } from "../common/json-text.js";
import { CHANGE_TONES } from "../common/tones.js";
import { update } from "../common/update.js";
import { INPUT, isAltered, isEnvelope, RESULT } from "./calls.js";
import { button, copyJson, muted, row, stack } from "./parts.js";

/** @import { Call } from "./call.js" */
/** @import { Reporter } from "./reporter.js" */
/** @import { Difference } from "./outline.js" */
/** @typedef {ReturnType<Call["compare"]>} Comparison */

const MOST_ROWS = 40;

/**
 * With no word from the server, the arguments still say which channels a plain call asks for.
 * @param {Reporter} reporter
 */
function missingByArguments({ observer, calls, connection }) {
  const [input, result] = [observer.received(INPUT), observer.received(RESULT)];
  const isPlain = observer.first.has(INPUT) && !input.rawResult && (input.variant ?? "none") === "none";
  if (calls.first.sent || !connection.refusals.read || !isPlain || !isObject(result)) return [];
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
  const { calls, connection, verdicts } = reporter;
  return copyJson(
    () => ({
      sentAgainstReceived: { ...reporter.comparisonOf(calls.first), askedForButAbsent: missingByArguments(reporter) },
      laterCalls: calls.later.map((call) => ({ call: caption(call), ...reporter.comparisonOf(call) })),
      laterCallsDropped: calls.dropped,
      refusals: connection.refusals,
      verdicts: verdicts.results,
      verdictsAt: verdicts.time?.toISOString() ?? null,
      observations: reporter.report(),
    }),
    "Copy report",
  );
}

/** @param {Difference} difference */
function differenceRow(difference) {
  const { path, change, sent, received } = difference;
  const detail = [sent && `sent ${spelledOut(sent)}`, received && `received ${spelledOut(received)}`]
    .filter(Boolean)
    .join(", ");
  const [tone, note] = isEnvelope(difference)
    ? ["", "the protocol's own, not the tool's"]
    : [CHANGE_TONES[change], detail];
  const parts = [badge(change, tone), element("code", {}, brief(path)), muted(brief(note))];
  return element("div", { class: "row", "data-change": change, "data-path": path }, parts);
}

/**
 * Which call it is, and when it ended, by the timeline's clock.
 * @param {Call} call
 */
function caption({ later, ownTool, input, result, began }) {
  const ms = result?.ms ?? input?.ms ?? (later && began);
  const who = ownTool === undefined ? "delivered by the host" : `from this view to ${brief(ownTool, 60)}`;
  return `Call ${later + 1}, ${later ? who : "which opened this view"}${ms ? `, at ${(ms / 1000).toFixed(1)} s` : ""}`;
}

/**
 * It says "intact" only if all of every call was compared. The protocol's own fields do not count.
 * @param {Comparison[]} comparisons
 */
function badges(comparisons) {
  const fields = comparisons.flatMap(({ fields }) => fields);
  const differences = fields.filter(isAltered);
  const isPartial = comparisons.some(({ notCompared }) => notCompared.length);
  return [
    differences.length > 0 && badge(count(differences.length, "difference"), "warn"),
    isPartial && badge(fields.length ? "compared in part" : "not compared"),
    !differences.length && !isPartial && badge("intact", "good"),
  ];
}

/** @param {Comparison} comparison */
function rows({ fields, notCompared }) {
  const differences = fields.filter(({ change }) => change !== "intact");
  const intact = fields.filter(({ change }) => change === "intact").map(({ path }) => path);
  return [
    ...differences.slice(0, MOST_ROWS).map(differenceRow),
    differences.length > MOST_ROWS && muted(`And ${differences.length - MOST_ROWS} more; Copy report has them all.`),
    ...["/arguments", "/result"].map((root) => intactRow(root, intact)),
    ...notCompared.map((reason) => muted(`Not compared, ${reason}`)),
  ];
}

/**
 * They are folded into one line, so that a new call does not move the controls below.
 * @param {Reporter} reporter
 */
function laterCalls(reporter) {
  const { later, dropped } = reporter.calls;
  const attributes = { id: "later-calls", "data-key": "later" };
  if (!later.length) return element("p", { ...attributes, class: "muted" }, "No later call so far.");
  const comparisons = later.map((call) => reporter.comparisonOf(call));
  const items = later.map((call, index) => {
    const summary = element("summary", {}, `${caption(call)} `, badges([comparisons[index]]));
    return element("details", { "data-key": call.later }, summary, stack(...rows(comparisons[index])));
  });
  const summary = element("summary", {}, `${count(later.length + dropped, "later call")} `, badges(comparisons));
  const loss =
    dropped > 0 && muted(`The view keeps ${later.length} calls and has dropped ${dropped}, intact ones first.`);
  return element("details", attributes, summary, stack(loss, ...items));
}

/** @param {Reporter} reporter */
export function showComparison(reporter) {
  const card = byId("comparison");
  const [summary, body] = [element("span", { class: "row" }), stack()];
  const start = button("Compare", () => reporter.run(true), "quiet");
  const copy = element("span", { class: "push" }, start, copyReport(reporter));
  card.append(row(element("h2", {}, "Sent versus received"), summary, copy), body);
  reporter.subscribe(() => {
    card.hidden = reporter.state === "waiting";
    start.hidden = reporter.hasStarted;
    if (card.hidden) return;
    const comparisons = reporter.calls.all.map((call) => reporter.comparisonOf(call));
    const missing = missingByArguments(reporter);
    const absence = `The arguments ask for ${missing.join(" and ")}, which did not arrive: the host dropped it, unless a variant or a refusal left it out.`;
    update(summary, badges(comparisons));
    update(
      body,
      muted(`${caption(reporter.calls.first)}:`),
      missing.length > 0 && element("p", { class: "warn", "data-key": "missing" }, absence),
      stack(...rows(comparisons[0])),
      laterCalls(reporter),
    );
  });
}

/**
 * The comparison that goes under the reply to the view's own call.
 * @param {Reporter} reporter
 * @param {Call} call
 */
export function ownComparison(reporter, call) {
  const node = element("div", { class: "box", "data-comparison": call.later + 1 });
  const stop = reporter.subscribe(() => {
    if (node.firstChild && !node.isConnected) return stop();
    const comparison = reporter.comparisonOf(call);
    const heading = row(element("b", {}, "Sent versus received"), ...badges([comparison]), muted(caption(call)));
    update(node, heading, rows(comparison));
  });
  return node;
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
