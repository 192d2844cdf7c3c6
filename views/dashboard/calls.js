// How far each call got, and what the host changed on the way to the view.
import { clock } from "../common/clock.js";
import { badge, byId, element } from "../common/dom.js";
import { count, spelledOut } from "../common/json-text.js";
import { CHANGE_TONES } from "../common/tones.js";
import { update } from "../common/update.js";
import { get, ofRun } from "./api.js";
import { carriageBadges, outcome } from "./entry.js";
import { rowsBeingRead } from "./list.js";
import { loginCard } from "./logins.js";
import { droppedNote, entryLink, variantLinks } from "./parts.js";
import { adjust, IS_RELAY, place } from "./place.js";
import { relayedHint } from "./relay.js";
import { Answers, currentRun, runKey, versionOf } from "./server.js";

/**
 * @typedef {{path: string, change: string, sent: string | null, received: string | null}} Field
 * @typedef {{seq: number, started: number, fromView: boolean, client: string, tool: string, variant: string | null, state: string, problem: string,
 *   status: number | null, transport: string, batch: number | null, resumedBy: number | null,
 *   view: string | null, failedRead: number | null, reason: string,
 *   stages: Record<string, string>, evidence: Record<string, number>, fields: Field[], differences: Field[] | null}} Journey
 */

const PAGE = 30;
/** By the last stage that was seen. */
const WHAT_FOLLOWS = {
  called: "The host has not read the view here. It may not support MCP Apps, or may have the view in its cache.",
  "view-read":
    "No report has arrived from the view. The host may not have mounted it, or may not pass its tool calls on: the strip at the top of the view says which.",
  handshake: "The view ran, and has not reported a result.",
};
const AFTER_A_FAILURE = "The call did not succeed, so the host may have had no result to show.";

/** @type {Answers<{calls: number, journeys: Journey[], loginCount?: number, logins?: import("./logins.js").Attempt[], dropped: number}>} */
const answers = new Answers();
const room = () => Math.max(PAGE, Number.parseInt(place().calls, 10) || 0);

/** @type {import("./main.js").Tab} */
export const callsTab = {
  start() {
    byId("more-calls").onclick = () => adjust({ calls: room() + PAGE });
  },

  async load() {
    const run = currentRun();
    if (!run?.entries && !run?.dropped) return;
    const query = new URLSearchParams({ last: String(room()), also: rowsBeingRead(byId("journeys")).join() });
    await answers.load(runKey(), `${versionOf(run)} ${room()}`, async () => ({
      ...(await get(ofRun(run.name, `calls?${query}`))),
      dropped: run.dropped,
    }));
  },

  checked: () => answers.get(runKey())?.checked,

  draw() {
    const { calls = 0, journeys = [], loginCount = 0, logins = [], dropped = 0 } = answers.get(runKey())?.value ?? {};
    const newestFirst = [...journeys, ...logins].sort((one, other) => other.seq - one.seq);
    update(
      byId("journeys"),
      newestFirst.map((each) => ("steps" in each ? loginCard(each) : card(each))),
    );
    byId("more-calls").hidden = calls <= journeys.length && loginCount <= logins.length;
    const tool = IS_RELAY ? "a tool" : "debug-tool";
    const none = dropped ? `No call of ${tool} is left.` : `A host has connected, but has not called ${tool} yet.`;
    const counts = [
      calls && `${journeys.length} of ${count(calls, "call")}`,
      loginCount && `${logins.length} of ${count(loginCount, "login")}`,
    ].filter(Boolean);
    const shown = counts.length ? `${counts.join(" and ")}, newest first.` : none;
    const lost = dropped ? ` ${droppedNote(dropped)} They may have shown more calls and stages.` : "";
    update(byId("calls-note"), shown + lost);
  },
};

/** @param {Journey} journey */
function card(journey) {
  const { text, tone } = outcome(journey);
  const last = Object.keys(journey.stages).findLast((stage) => stage in journey.evidence);
  const usual = Object.entries(WHAT_FOLLOWS).find(([stage]) => stage === last)?.[1];
  const hint = IS_RELAY ? relayedHint(journey) : usual && (["bad", "warn"].includes(tone) ? AFTER_A_FAILURE : usual);
  return element(
    "article",
    { class: "card stack", "data-key": journey.seq },
    element(
      "div",
      { class: "row" },
      element("h3", { class: "mono" }, entryLink(journey.seq), " ", journey.tool),
      journey.fromView && badge("from the view"),
      variantLinks(journey.variant),
      carriageBadges(journey),
      tone !== "" && badge(text, tone),
      element(
        "span",
        { class: "muted push" },
        element("bdi", {}, journey.client),
        ` · ${clock(journey.started * 1000)}`,
      ),
    ),
    element(
      "ol",
      { class: "stages" },
      Object.keys(journey.stages).map((stage) => step(stage, journey.evidence[stage])),
    ),
    IS_RELAY && journey.reason !== "" && element("p", { class: "banner warn" }, journey.reason),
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
      [path, badge(change, CHANGE_TONES[change]), spelledOut(sent ?? "nothing"), spelledOut(received ?? "nothing")].map(
        (cell) => element("td", {}, cell),
      ),
    );
  const changesFirst = [...fields].sort(
    (one, other) => Number(one.change === "intact") - Number(other.change === "intact"),
  );
  const head = ["Field", "Change", "Sent", "Received"].map((name) => element("th", { scope: "col" }, name));
  return element(
    "details",
    { open: Boolean(differences?.length) },
    element("summary", {}, "Sent versus received ", summary),
    element("table", { class: "mono" }, element("tr", {}, head), changesFirst.map(row)),
  );
}
