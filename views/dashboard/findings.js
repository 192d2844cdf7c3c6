// The proxy's tab for the user's server: the findings of `check` in what passed, and what its process printed.
import { clock } from "../common/clock.js";
import { badge, byId, element } from "../common/dom.js";
import { VERDICT_TONES } from "../common/tones.js";
import { update } from "../common/update.js";
import { get, ofRun } from "./api.js";
import { banner, clauseLink, muted } from "./parts.js";
import { Answers, currentRun, runKey, server, versionOf } from "./server.js";

/**
 * @typedef {{id: string, verdict: string, subject: string, evidence: string, fix: string, clause: string,
 *   outcome: {causedBy?: string}}} Finding
 * @typedef {{host: string, covers: string, gaps: string[], findings: Finding[]}} Host
 * @typedef {{source: string, text: string, time: number}} Line
 */

/** @type {Record<string, string>} */
const SEVERITIES = { fail: "error", warn: "warning", info: "note" };
const SHOWN_LINES = 100;

/** @type {Answers<{hosts: Host[]}>} */
const answers = new Answers();
/** @type {Answers<Line[]>} */
const outputs = new Answers();

/** @type {import("./main.js").Tab} */
export const serverTab = {
  start() {
    const link = element("a", { "data-tab": "server", href: "#tab=server" }, "Server");
    byId("tabs").querySelector("[data-tab=verdicts]")?.before(link);
    byId("verdicts").before(element("section", { id: "server", class: "sheet stack", "aria-label": "Server" }));
  },

  async load() {
    const run = currentRun();
    if (!run?.entries && !run?.dropped) return;
    await answers.load(runKey(), versionOf(run), () => get(ofRun(run.name, "findings")));
    const { lines, total } = await get("relay/output");
    await outputs.load("all", `${server.instance} ${total}`, async () => lines);
  },

  checked: () => answers.get(runKey())?.checked,

  draw() {
    const hosts = answers.get(runKey())?.value?.hosts ?? [];
    const lines = outputs.get("all")?.value ?? [];
    update(
      byId("server"),
      element("p", {}, "In front of ", element("code", {}, server.relay?.target)),
      muted(
        "Only replies that went through the proxy are checked, as your server sent them. debug-server check tries more.",
      ),
      hosts.length ? hosts.map(ofHost) : muted("No reply has gone through the proxy yet."),
      lines.length > 0 && printed(lines),
    );
  },
};

/** @param {Host} host */
function ofHost({ host, covers, gaps, findings }) {
  return element(
    "div",
    { class: "stack", "data-key": host },
    element("h2", { class: "section" }, "In its replies to ", element("bdi", {}, host || "an unnamed host")),
    muted(`Checked: ${covers}.${findings.length ? "" : " Nothing was found there."}`),
    gaps.map((gap) => banner("warn", `Left out: ${gap}.`)),
    findings.map(row),
  );
}

/** @param {Finding} finding */
function row({ id, verdict, subject, evidence, fix, clause, outcome }) {
  return element(
    "div",
    { class: "result", "data-key": `${id} ${subject} ${evidence}`, "data-rule": id },
    element("span", {}, badge(SEVERITIES[verdict], VERDICT_TONES[verdict])),
    element("div", {}, element("b", {}, subject && `${subject}: `, evidence), element("p", { class: "muted" }, fix)),
    element(
      "small",
      { class: "row muted" },
      element("code", {}, id),
      outcome.causedBy && `caused by ${outcome.causedBy}`,
      clause.startsWith("https://") && clauseLink(clause, "spec"),
    ),
  );
}

/** @param {Line[]} lines */
function printed(lines) {
  const text = lines.slice(-SHOWN_LINES).map(({ source, text, time }) => `${clock(time)} ${source}: ${text}`);
  return element(
    "div",
    { class: "stack", "data-key": "its output" },
    element("h2", { class: "section" }, "What its process printed"),
    element("pre", { class: "code" }, text.join("\n")),
  );
}
