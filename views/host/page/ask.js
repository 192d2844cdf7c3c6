import { byId, element } from "../../common/dom.js";
import { jsonView } from "../../common/json-view.js";
import { LIMITS } from "../limits.js";
import { asProblem } from "../problem.js";
import { logNote } from "./log.js";
import { options } from "./options.js";
import { setStatus } from "./status.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} detail
 * @property {string} accept the label of the button that agrees
 * @property {{text: string, schema: object, check: (text: string) => Promise<void>}} [input] a field; `check` can refuse it
 */
/** @typedef {{action: "accept", text: string} | {action: "decline" | "cancel"}} Answer */

/**
 * Asks the person. The question goes away, as "cancel", when `signal` ends what it was for.
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask({ title, detail, accept, input }, signal) {
  const questions = byId("questions");
  if (options.unattended || signal.aborted || questions.childElementCount >= LIMITS.openQuestions) {
    logNote(`Declined without asking: ${title}. ${detail}`);
    return { action: "decline" };
  }
  return new Promise((resolve) => {
    const field = element("textarea", { class: "mono", rows: 5, "aria-label": "Answer", "data-testid": "answer" });
    const fault = element("p", { class: "bad", role: "alert" });
    /** @param {Answer} answer */
    const finish = (answer) => {
      card.remove();
      setStatus({ questions: String(questions.childElementCount) });
      resolve(answer);
    };
    const agree = async () => {
      const text = field.value;
      try {
        await input?.check(text);
        finish({ action: "accept", text });
      } catch (thrown) {
        fault.textContent = asProblem(thrown).message;
      }
    };
    const card = element(
      "div",
      { class: "card stack", role: "alertdialog", "aria-label": title, "data-testid": "question" },
      element("h2", {}, title),
      element("pre", {}, detail.slice(0, 4000)),
      input && [jsonView(input.schema, { open: 3 }), field, fault],
      element(
        "div",
        { class: "row" },
        element("button", { class: "primary", "data-testid": "accept", onclick: agree }, accept),
        element("button", { "data-testid": "decline", onclick: () => finish({ action: "decline" }) }, "Decline"),
        input &&
          element("button", { "data-testid": "dismiss", onclick: () => finish({ action: "cancel" }) }, "Dismiss"),
      ),
    );
    field.value = input?.text ?? "";
    signal.addEventListener("abort", () => finish({ action: "cancel" }), { once: true });
    questions.append(card);
    setStatus({ questions: String(questions.childElementCount) });
  });
}
