// How far each call got, and what the host changed on the way to the view.
import { badge, byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { CHANGE_TONES } from "../common/tones.js";
import { get, ofRun } from "./api.js";
import { STATES } from "./entry.js";
import { showItems } from "./list.js";
import { entryLink, variantLinks } from "./parts.js";

/**
 * @typedef {{path: string, change: string, sent: string | null, received: string | null}} Field
 * @typedef {{seq: number, client: string, tool: string, variant: string | null, state: string, problem: string,
 *   stages: Record<string, string>, evidence: Record<string, number>, fields: Field[], differences: Field[] | null}} Journey
 */

const PAGE = 30;
/** By the last stage that was seen. */
const WHAT_FOLLOWS = {
  called: "The host has not read the view here. It may not support MCP Apps, or may have the view in its cache.",
  "view-read":
    "No report has come from the view. The host may not have mounted it, or may not pass its tool calls on: the strip at the top of the view says which.",
  handshake: "The view ran, and has not reported a result.",
};
let room = PAGE;
let onShow = "";

/** @param {() => void} refresh */
export function startCalls(refresh) {
  byId("more-calls").onclick = () => {
    room += PAGE;
    refresh();
  };
}

/** @param {import("./main.js").Run} run */
export async function updateCalls(run) {
  const source = `${run.instance} ${run.name}`;
  const wanted = `${source} ${run.revision} ${run.dropped} ${room}`;
  if (onShow === wanted) return;
  /** @type {{calls: number, journeys: Journey[]}} */
  const { calls, journeys } = await get(ofRun(run.name, `calls?last=${room}`));
  onShow = wanted;
  showItems(byId("journeys"), journeys.reverse(), (journey) => [journey.seq, source + JSON.stringify(journey)], card);
  byId("more-calls").hidden = calls <= room;
  const dropped = run.dropped ? " The journal has dropped older entries, which may have shown more stages." : "";
  byId("calls-note").textContent = calls
    ? `${journeys.length} of ${count(calls, "call")}, newest first.${dropped}`
    : "A host has connected, but has not called debug-tool yet.";
}

/** @param {Journey} journey */
function card(journey) {
  const last = Object.keys(journey.stages).findLast((stage) => stage in journey.evidence);
  const hint = Object.entries(WHAT_FOLLOWS).find(([stage]) => stage === last)?.[1];
  return element(
    "article",
    { class: "card stack", "data-seq": journey.seq },
    element(
      "div",
      { class: "row" },
      element("h3", { class: "mono" }, entryLink(journey.seq), " ", journey.tool),
      variantLinks(journey.variant),
      journey.state in STATES && badge(STATES[journey.state], "warn"),
      journey.problem !== "" && badge(journey.problem, "bad"),
      element("bdi", { class: "muted push" }, journey.client),
    ),
    element(
      "ol",
      { class: "stages" },
      Object.keys(journey.stages).map((stage) => step(stage, journey.evidence[stage])),
    ),
    hint && element("p", { class: "muted" }, hint, journey.variant && " The variant may be the cause, too."),
    comparison(journey),
  );
}

/**
 * @param {string} stage
 * @param {number | undefined} seq the entry that shows it
 */
function step(stage, seq) {
  const seen = element("small", {}, seq ? entryLink(seq, `seen in #${seq}`) : "not observed");
  return element("li", { "data-stage": stage, "data-seen": String(Boolean(seq)) }, stage.replace("-", " "), seen);
}

/** @param {Journey} journey */
function comparison({ fields, differences }) {
  if (!fields.length) return null;
  const summary =
    differences === null
      ? badge("the result was not compared")
      : differences.length
        ? badge(count(differences.length, "difference"), "warn")
        : badge("intact", "good");
  /** @param {Field} field */
  const row = ({ path, change, sent, received }) =>
    element(
      "tr",
      {},
      [path, badge(change, CHANGE_TONES[change]), sent ?? "nothing", received ?? "nothing"].map((cell) =>
        element("td", {}, cell),
      ),
    );
  const changesFirst = [...fields].sort(
    (one, other) => Number(one.change === "intact") - Number(other.change === "intact"),
  );
  const head = ["Field", "Change", "Sent", "Received"].map((name) => element("th", { scope: "col" }, name));
  return element(
    "details",
    { open: Boolean(differences?.length) },
    element("summary", {}, "Sent against received ", summary),
    element("table", { class: "mono" }, element("tr", {}, head), changesFirst.map(row)),
  );
}
