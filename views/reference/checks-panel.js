// The server's verdicts on this host, as its reply to the view's last report gave them.
import { badge, element } from "../common/dom.js";
import { brief } from "../common/json-text.js";
import { VERDICT_TONES } from "../common/tones.js";
import { button, muted, row, stack } from "./parts.js";

const STATES = {
  waiting: "The checks start after the handshake.",
  off: "Probes are off, by --no-probes or for the tour. Running the checks makes three tool calls and a few reads.",
  pending: "Checking… The host may ask you to approve the view's tool calls.",
  sent: "A link, a message, a download and full screen are checked when you send one from Requests.",
  refused: "The server cannot judge what this view saw, but Copy report has it. The host passes on no tool call:",
};

/** @param {any} result */
function verdictRow({ id, title, evidence }) {
  const heading = [element("b", {}, brief(title)), " ", element("code", { class: "muted" }, brief(id))];
  return element("div", { "data-check": brief(id) }, heading, element("p", {}, brief(evidence, 600)));
}

/**
 * For the tab, so that a failure shows while another panel is open.
 * @param {import("./reporter.js").Reporter} reporter
 */
export function problemCount(reporter) {
  const node = element("span", { class: "problems", title: "Failures and warnings" });
  reporter.subscribe(() => {
    const tones = reporter.verdicts.map((result) => VERDICT_TONES[result?.verdict]);
    const problems = tones.filter((tone) => tone === "bad" || tone === "warn");
    node.replaceChildren(problems.length ? badge(`${problems.length}`, problems.includes("bad") ? "bad" : "warn") : "");
  });
  return node;
}

/** @param {import("./reporter.js").Reporter} reporter */
export function checksPanel(reporter) {
  const [status, list] = [muted(), element("div", { class: "controls" })];
  const run = button("Run the checks", () => reporter.run(true));
  /** @type {unknown} */
  let shown;
  reporter.subscribe(() => {
    const { state, verdicts, refusals } = reporter;
    status.textContent = `${STATES[state]} ${refusals.call}`;
    run.disabled = state === "waiting" || state === "pending";
    if (verdicts === shown) return;
    shown = verdicts;
    const groups = Object.entries(VERDICT_TONES).flatMap(([verdict, tone]) => {
      const results = verdicts.filter((result) => result?.verdict === verdict);
      const summary = element("summary", {}, badge(`${results.length} ${verdict}`, tone));
      const open = tone === "bad" || tone === "warn";
      const group = element("details", { open, "data-verdict": verdict }, summary, stack(...results.map(verdictRow)));
      return results.length ? group : [];
    });
    list.replaceChildren(...groups);
  });
  return stack(row(run, status), list);
}
