// A login, step by step, and where it stopped.
import { clock } from "../common/clock.js";
import { badge, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { entryLink, variantLinks } from "./parts.js";

/**
 * @typedef {{step: string, state: "done" | "refused" | "skipped" | "not-observed", seq: number | null}} Step
 * @typedef {{seq: number, step: string, request: string, status: number | null, problem: string, note: string}} Taken
 * @typedef {{seq: number, started: number, client: string, endpoint: string, variant: string | null, isDone: boolean,
 *   why: string, steps: Step[], requests: Taken[], requestCount: number}} Attempt
 */

const SAID = { done: "seen in", refused: "refused in", skipped: "skipped", "not-observed": "not observed" };

/** @param {string} step */
const stepName = (step) => (step === "request" ? "token used" : step.replace("-", " "));

/** @param {Attempt} attempt */
export function loginCard(attempt) {
  const { seq, steps, isDone } = attempt;
  const last = /** @type {Step} */ (steps.findLast((step) => step.seq) ?? steps[0]);
  const isRefresh = steps.some(({ step, state }) => step === "refresh" && state === "done");
  const wasRefused = last.state === "refused";
  return element(
    "article",
    { class: "card stack", "data-key": `login-${seq}`, "data-login": isDone ? "done" : "stopped" },
    element(
      "div",
      { class: "row" },
      element("h3", { class: "mono" }, entryLink(seq), " login"),
      variantLinks(attempt.variant),
      isDone
        ? badge(isRefresh ? "refreshed" : "signed in", "good")
        : badge(
            `${wasRefused ? "refused at" : "nothing after"} the ${stepName(last.step)}`,
            wasRefused ? "bad" : "warn",
          ),
      element(
        "span",
        { class: "muted push" },
        element("bdi", {}, attempt.client),
        ` · ${clock(attempt.started * 1000)}`,
      ),
    ),
    element("ol", { class: "stages" }, steps.map(step)),
    attempt.why && element("p", {}, attempt.why),
    requests(attempt),
  );
}

/** @param {Step} step */
function step({ step, state, seq }) {
  const seen = element("small", {}, seq ? entryLink(seq, `${SAID[state]} #${seq}`) : SAID[state]);
  return element(
    "li",
    { "data-stage": step, "data-state": state, "data-seen": String(state === "done") },
    stepName(step),
    seen,
  );
}

/** @param {Attempt} attempt */
function requests({ requests, requestCount }) {
  /** @param {Taken} taken */
  const row = ({ seq, request, status, problem, note }) =>
    element(
      "tr",
      {},
      element("td", {}, entryLink(seq), " ", element("bdi", {}, request)),
      element(
        "td",
        {},
        badge(String(status ?? "open"), problem ? "bad" : ""),
        " ",
        element("bdi", {}, problem || note),
      ),
    );
  const all = count(requestCount, "request");
  return element(
    "details",
    {},
    element("summary", {}, requests.length < requestCount ? `The last ${requests.length} of ${all}` : all),
    element("table", { class: "mono" }, requests.map(row)),
  );
}
