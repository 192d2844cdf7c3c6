// The checks of one host, and the report to download.
import { badge, byId, element } from "../common/dom.js";
import { VERDICT_TONES } from "../common/tones.js";
import { get, ofRun, send } from "./api.js";
import { showItems } from "./list.js";
import { clauseLink, entryLink, setOptions } from "./parts.js";
import { linkTo, place } from "./place.js";

/** @typedef {{id: string, title: string, group: string, verdict: string, source: string, evidence: string, clause: string, seq: number | null}} Result */

const GRAVE = ["fail", "error", "warn"];
const FORMATS = { html: "HTML", json: "JSON" };
const host = /** @type {HTMLSelectElement} */ (byId("host"));
/** @type {{host: string, dropped: number, results: Result[]}} */
let report = { host: "", dropped: 0, results: [] };
let only = "";
let onShow = "";

/** @param {(error: unknown) => void} onError */
export function startVerdicts(onError) {
  host.onchange = () => location.assign(linkTo({ client: host.value }));
  for (const [format, name] of Object.entries(FORMATS)) {
    const onclick = () => download(format).catch(onError);
    byId("downloads").append(element("button", { type: "button", onclick }, `Download ${name}`));
  }
}

/** @param {import("./main.js").Run} run */
export async function updateVerdicts(run) {
  const { client } = place();
  const wanted = JSON.stringify([run.instance, run.name, run.revision, run.dropped, client]);
  if (onShow === wanted) return;
  const query = new URLSearchParams({ last: "0", ...(client && { client }) });
  const answer = await get(ofRun(run.name, `report?${query}`));
  [report, onShow] = [answer, wanted];
  const names = answer.clients.map((/** @type {string} */ name) => [name]);
  setOptions(host, names, report.host);
  byId("verdict-controls").hidden = false;
  showResults();
}

function showResults() {
  /** @type {[string, number][]} */
  const counts = Object.keys(VERDICT_TONES).map((word) => [
    word,
    report.results.filter((each) => each.verdict === word).length,
  ]);
  const tally = counts.filter(([word, times]) => times || word === only);
  showItems(byId("tally"), tally, ([word, times]) => [word, `${times} ${word === only}`], chip);
  const chosen = report.results.filter((result) => ["", result.verdict].includes(only));
  const grave = GRAVE.flatMap((word) => chosen.filter((result) => result.verdict === word));
  const shown = [
    ...grave.map((result) => ({ ...result, group: "Needs attention" })),
    ...chosen.filter((result) => !GRAVE.includes(result.verdict)),
  ];
  const groups = [...new Set(shown.map((result) => result.group))];
  /** @type {(Result | string)[]} */
  const lines = groups.flatMap((group) => [group, ...shown.filter((result) => result.group === group)]);
  if (report.dropped) lines.unshift(`The journal has dropped ${report.dropped} older entries, which are not judged.`);
  showItems(
    byId("results"),
    lines,
    (line) => (typeof line === "string" ? [`group ${line}`, ""] : [line.id, place().run + JSON.stringify(line)]),
    (line) => (typeof line === "string" ? element("h2", { class: "section" }, line) : row(line)),
  );
}

/** @param {[string, number]} count */
function chip([word, times]) {
  const onclick = () => {
    only = only === word ? "" : word;
    showResults();
  };
  const state = {
    type: "button",
    class: `chip ${VERDICT_TONES[word]}`,
    "aria-pressed": String(only === word),
    onclick,
  };
  return element("button", state, element("b", {}, times), " ", word.replace("-", " "));
}

/** @param {Result} result */
function row({ id, title, verdict, source, evidence, clause, seq }) {
  return element(
    "div",
    { class: "result", "data-check": id, "data-verdict": verdict },
    element("span", {}, badge(verdict.replace("-", " "), VERDICT_TONES[verdict])),
    element("div", {}, element("b", {}, title), element("p", { class: "muted" }, evidence)),
    element(
      "small",
      { class: "row muted" },
      element("code", {}, id),
      source,
      seq ? entryLink(seq) : null,
      clause.startsWith("https://") && clauseLink(clause, "spec"),
    ),
  );
}

/**
 * Fetched, and not linked to, so that the token is never in an address.
 * @param {string} format
 */
async function download(format) {
  const { run } = place();
  const response = await send(ofRun(run, `report?${new URLSearchParams({ client: report.host, format })}`));
  const href = URL.createObjectURL(await response.blob());
  const name = `${run} ${report.host}`.replace(/[^\w.]+/g, "-").slice(0, 80);
  element("a", { href, download: `report-${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
