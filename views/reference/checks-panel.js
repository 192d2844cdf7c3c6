// The server's verdicts on this host, with what they cover and how fresh they are.
import { clock } from "../common/clock.js";
import { badge, element } from "../common/dom.js";
import { brief, count } from "../common/json-text.js";
import { VERDICT_TONES } from "../common/tones.js";
import { update } from "../common/update.js";
import { button, row, stack } from "./parts.js";
import { MOST_REPORTS } from "./reporter.js";
import { isProblem } from "./verdicts.js";

/** @import { Reporter } from "./reporter.js" */

const STATES = {
  waiting: "The checks start after the handshake.",
  off: "Probes are off, by --no-probes or for the tour. Running the checks makes three tool calls and a few reads.",
  pending: "Checking… The host may ask you to approve the view's tool calls.",
  sent: "A link, a message, a download and full screen are checked when you send one from Requests.",
  paused: `Paused: the view has sent ${MOST_REPORTS} reports with no click in between. Run the checks to continue.`,
  refused: "Copy report has what this view saw.",
};

/** @param {any} result */
function verdictRow({ id, title, evidence, clause, keptFrom }) {
  const heading = [element("b", {}, brief(title)), " ", element("code", { class: "muted" }, brief(id))];
  const url = typeof clause === "string" && clause.startsWith("https://") && clause;
  return element(
    "div",
    { "data-check": brief(id), "data-key": brief(id) },
    heading,
    element("p", {}, brief(evidence, 900)),
    keptFrom &&
      element("p", { class: "muted" }, `From ${brief(keptFrom)}. The server's latest reply no longer has this.`),
    url &&
      element(
        "a",
        { class: "clause", href: url, title: url, "data-version": url },
        `Spec: ${brief(url.split("/").at(-1))}`,
      ),
  );
}

/** @param {Reporter} reporter */
const isStale = ({ state, verdicts }) => Boolean(verdicts.time) && (state !== "sent" || verdicts.isMissing);

/**
 * What the verdicts cover, and what they leave out.
 * @param {Reporter} reporter
 */
function coverage(reporter) {
  const { scope, time, isAltered } = reporter.verdicts;
  const { host, since, dropped, mounts, mountsJudged } = scope;
  const { omitted } = reporter.observer;
  const start = Number.isFinite(since) ? ` from ${clock(since * 1000)}` : "";
  const views = Number.isInteger(mountsJudged) ? ` and ${count(mountsJudged, "view")}` : "";
  const limits = [
    isAltered && "The host changed the server's reply, so verdicts may be missing or cut. The dashboard has them all.",
    dropped > 0 && `The server's journal was full and dropped its oldest entries (${brief(dropped)}).`,
    mountsJudged < mounts && `Only the last ${brief(mountsJudged)} of ${brief(mounts)} views are judged.`,
    omitted > 0 && `The report had no room for ${count(omitted, "message")} from the host. The timeline has them.`,
  ];
  return [
    time &&
      element(
        "p",
        { class: "muted" },
        isStale(reporter) && badge("out of date", "warn"),
        ` Covers the requests of ${brief(host ?? "this host", 80)}${views},${start} to ${clock(time)}.`,
      ),
    ...limits.map((limit) => limit && element("p", { class: "warn" }, limit)),
  ];
}

/**
 * For the tab, so that a failure, or verdicts that are out of date, show while another panel is open.
 * @param {Reporter} reporter
 */
export function problemCount(reporter) {
  const node = element("span", { class: "problems" });
  reporter.subscribe(() => {
    const tones = reporter.verdicts.results.filter(isProblem).map((result) => VERDICT_TONES[result.verdict]);
    const problems = tones.length > 0 && badge(`${tones.length}`, tones.includes("bad") ? "bad" : "warn");
    if (problems) problems.title = "Failures and warnings";
    update(node, problems, isStale(reporter) && reporter.state !== "pending" && badge("old"));
  });
  return node;
}

/**
 * @param {import("./main.js").View} view
 * @param {Reporter} reporter
 */
export function checksPanel({ bridge, host }, reporter) {
  const [status, scope] = [element("span", { role: "status" }), element("div", { id: "coverage" })];
  /**
   * A sandbox opens no link by itself. Where the host does not either, the address shows, to be copied.
   * @param {MouseEvent} event
   */
  const onclick = async (event) => {
    const link = event.target instanceof HTMLAnchorElement && event.target;
    if (!link) return;
    event.preventDefault();
    const reply = host.declares("openLinks") && (await bridge.request("ui/open-link", { url: link.href }));
    if (!reply || reply.error || reply.result?.isError) link.textContent = link.href;
  };
  const list = element("div", { class: "controls", onclick });
  // It is never disabled, which would take the focus from it.
  const run = button("Run the checks", () => reporter.state === "waiting" || reporter.run(true));
  /** @type {unknown} */
  let shown;
  reporter.subscribe(() => {
    const { state, verdicts, connection } = reporter;
    status.className = state === "refused" || state === "paused" ? "warn" : "muted";
    update(status, state === "refused" && `${connection.callProblem} `, STATES[state]);
    update(scope, coverage(reporter));
    if (verdicts.results === shown) return;
    shown = verdicts.results;
    const groups = Object.entries(VERDICT_TONES).map(([verdict, tone]) => {
      const results = verdicts.results.filter((result) => result.verdict === verdict);
      const summary = element("summary", {}, badge(`${results.length} ${verdict.replace("-", " ")}`, tone));
      const attributes = { open: isProblem({ verdict }), "data-verdict": verdict, "data-key": verdict };
      return results.length > 0 && element("details", attributes, summary, stack(...results.map(verdictRow)));
    });
    update(list, groups);
  });
  return stack(row(run, status), scope, list);
}
