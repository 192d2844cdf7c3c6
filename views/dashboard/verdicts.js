// The checks of one host, and the report to download.
import { badge, byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { VERDICT_TONES } from "../common/tones.js";
import { update } from "../common/update.js";
import { ApiError, get, ofRun, send } from "./api.js";
import { banner, clauseLink, entryLink, muted, setOptions } from "./parts.js";
import { adjust, IS_RELAY, linkTo, place } from "./place.js";
import { Answers, currentRun, runKey, versionOf } from "./server.js";

/**
 * @typedef {{id: string, title: string, group: string, verdict: string, source: string, evidence: string,
 *   clause: string, seq: number | null}} Result
 * @typedef {{host: string, clients: string[], unusable?: string, mounts: number, mountsJudged: number,
 *   era?: string, results: Result[]}} Report
 */

const GRAVE = ["fail", "error", "warn"];
const FORMATS = { html: "HTML", json: "JSON" };
const host = /** @type {HTMLSelectElement} */ (byId("host"));
/** @type {Answers<Report>} */
const reports = new Answers();
const reportKey = () => `${runKey()} ${place().client}`;

/** @type {import("./main.js").Tab} */
export const verdictsTab = {
  start() {
    host.onchange = () => location.assign(linkTo({ client: host.value }));
    for (const [format, name] of Object.entries(FORMATS)) {
      const onclick = () =>
        download(format).then(
          () => update(byId("download-problem")),
          (error) => update(byId("download-problem"), banner("bad", `The download failed. ${error.message}`)),
        );
      byId("downloads").append(element("button", { type: "button", onclick }, `Download ${name}`));
    }
  },

  async load() {
    const [run, key, { client }] = [currentRun(), reportKey(), place()];
    if (!run?.entries && !run?.dropped) return;
    await reports.load(key, versionOf(run), () => fetchReport(run.name, client));
    const report = reports.get(key)?.value;
    if (client || !report?.clients.length || key !== reportKey()) return;
    // The server's default is whoever called last. Naming the host keeps it on show when another calls.
    await reports.load(`${key}${report.host}`, versionOf(run), async () => report);
    adjust({ client: report.host });
  },

  checked: () => reports.get(reportKey())?.checked,

  draw() {
    const report = reports.get(reportKey())?.value;
    if (!report) return;
    setOptions(host, report.clients, report.host);
    const others = report.clients.filter((name) => name !== report.host).length;
    update(byId("other-hosts"), others > 0 && `${others} more in this run`);
    byId("downloads").hidden = !report.results.length;
    // The other checks need our own view, or our own result in front of the model.
    const results = IS_RELAY ? report.results.filter((result) => result.source === "wire") : report.results;
    update(
      byId("tally"),
      Object.keys(VERDICT_TONES).map((word) => chip(word, results)),
    );
    update(byId("results"), coverage(report), limits(report), lines(results));
  },
};

/**
 * @param {string} run
 * @param {string} client
 * @returns {Promise<Report>} with no results if the run has no such client, as after a restart
 */
async function fetchReport(run, client) {
  const path = ofRun(run, "report?last=0");
  try {
    return await get(client ? `${path}&${new URLSearchParams({ client })}` : path);
  } catch (error) {
    if (!(client && error instanceof ApiError && error.status === 404)) throw error;
    return { ...(await get(path)), host: client, results: [], mounts: 0, mountsJudged: 0 };
  }
}

/** @param {Report} report */
function coverage({ results, era, mountsJudged }) {
  const requests = `this host's requests in the run “${place().run}”${era ? ` (${era})` : ""}`;
  if (IS_RELAY) return muted(`Covers ${requests}. To check how it treats a view, connect it to debug-server serve.`);
  return results.length > 0 && muted(`Covers ${requests}, and ${count(mountsJudged, "view")}.`);
}

/** @param {Report} report */
function limits({ host, results, unusable, mounts, mountsJudged }) {
  const notes = [
    results.length ? "" : `The journal has nothing from “${host}” in this run.`,
    unusable ? `This run does not count: ${unusable}. What was lost may have shown a failure, so nothing passes.` : "",
    mounts > mountsJudged ? `Of ${mounts} views that were mounted, ${mountsJudged} are judged.` : "",
  ];
  return notes.filter(Boolean).map((note) => banner("warn", note));
}

/** @param {Result[]} results */
function lines(results) {
  const { verdict } = place();
  const chosen = results.filter((result) => ["", result.verdict].includes(verdict));
  const grave = GRAVE.flatMap((word) => chosen.filter((result) => result.verdict === word));
  const shown = [
    ...grave.map((result) => ({ ...result, group: "Needs attention" })),
    ...chosen.filter((result) => !GRAVE.includes(result.verdict)),
  ];
  return [...new Set(shown.map((result) => result.group))].flatMap((group) => [
    element("h2", { class: "section", "data-key": group }, group),
    ...shown.filter((result) => result.group === group).map(row),
  ]);
}

/**
 * @param {string} word
 * @param {Result[]} results
 */
function chip(word, results) {
  const times = results.filter((result) => result.verdict === word).length;
  const isOn = place().verdict === word;
  const state = {
    type: "button",
    class: `chip ${VERDICT_TONES[word]}`,
    "aria-pressed": String(isOn),
    "data-key": word,
    "data-version": `${times} ${isOn}`,
    onclick: () => adjust({ verdict: isOn ? "" : word }),
  };
  return (times > 0 || isOn) && element("button", state, element("b", {}, times), " ", word.replace("-", " "));
}

/** @param {Result} result */
function row({ id, title, verdict, source, evidence, clause, seq }) {
  return element(
    "div",
    { class: "result", "data-key": id, "data-verdict": verdict },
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
  const response = await send(ofRun(run, `report?${new URLSearchParams({ client: host.value, format })}`));
  const href = URL.createObjectURL(await response.blob());
  const name = `${run} ${host.value}`.replace(/[^\w.]+/g, "-").slice(0, 80);
  element("a", { href, download: `report-${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
