import { byId, element } from "../../common/dom.js";
import { longText } from "../../common/json-view.js";
import { Editor } from "../form/editor.js";
import { LIMITS } from "../limits.js";
import { warnUnchecked } from "../schema-check.js";
import { logNote } from "./log.js";
import { warn } from "./notices.js";
import { options } from "./options.js";
import { setStatus } from "./status.js";

/** @import { Json } from "../values.js" */
/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} detail
 * @property {string} accept the label of the button that agrees
 * @property {{schema: Json, start: Json}} [form]
 */
/** @typedef {{action: "accept" | "decline" | "cancel", content?: Json}} Answer */

/**
 * Asks the person. Escape dismisses the question as "cancel", and so does `signal`, when it ends what it was for.
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask(question, signal) {
  const questions = byId("questions");
  if (questions.childElementCount >= LIMITS.openQuestions) {
    warn(`This host shows ${LIMITS.openQuestions} questions at once, so it declined more without asking you.`);
  } else if (!options.unattended && !signal.aborted) return show(question, signal);
  logNote(`Declined without asking: ${question.title}. ${question.detail}`);
  return { action: "decline" };
}

/** Dismisses the question that has the focus, or else the newest. Says whether there was one. */
export function dismissQuestion() {
  const questions = byId("questions");
  const card = questions.querySelector(":scope > :focus-within") ?? questions.lastElementChild;
  return Boolean(card?.dispatchEvent(new Event("cancel")));
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
function show({ title, detail, accept, form }, signal) {
  const questions = byId("questions");
  const opener = /** @type {HTMLElement | null} */ (document.activeElement);
  const editor = form && new Editor({ label: "Answer", testid: "answer", formats: true });
  if (form) editor?.load(form.schema, JSON.stringify(form.start, null, 2));
  return new Promise((resolve) => {
    /** @param {Answer} answer */
    const finish = (answer) => {
      const hadFocus = card.contains(document.activeElement);
      card.remove();
      setStatus({ questions: String(questions.childElementCount) });
      if (hadFocus) (questions.querySelector("form") ?? opener)?.focus();
      resolve(answer);
    };
    const cancel = () => finish({ action: "cancel" });
    /** @param {SubmitEvent} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      if (!editor) return finish({ action: "accept" });
      const { mismatches, whyUnchecked } = await editor.check();
      if (mismatches.length) return editor.focus();
      if (whyUnchecked) warnUnchecked(whyUnchecked);
      finish({ action: "accept", content: editor.read() });
    };
    /** @type {(label: string, onclick: () => void) => HTMLElement} */
    const button = (label, onclick) =>
      element("button", { type: "button", "data-testid": label.toLowerCase(), onclick }, label);
    const role = { role: "alertdialog", "aria-label": title, "data-testid": "question" };
    const card = element(
      "form",
      { class: "card stack", ...role, tabindex: -1, novalidate: true, onsubmit, oncancel: cancel },
      element("h2", {}, title),
      element("pre", { class: editor ? "prose" : "" }, longText(detail, 2000)),
      editor?.node,
      element(
        "div",
        { class: "row" },
        element("button", { class: "primary", "data-testid": "accept" }, accept),
        button("Decline", () => finish({ action: "decline" })),
        editor && button("Dismiss", cancel),
      ),
    );
    signal.addEventListener("abort", cancel, { once: true });
    const isAnswering = questions.contains(document.activeElement);
    questions.append(card);
    setStatus({ questions: String(questions.childElementCount) });
    // Never on the button that agrees: a view could time its question to catch an Enter.
    if (!isAnswering) (editor ?? card).focus();
  });
}
