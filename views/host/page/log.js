import { badge, element } from "../../common/dom.js";
import { brief } from "../../common/json-text.js";
import { longText } from "../../common/json-view.js";
import { METHOD_NOT_FOUND } from "../../common/spec.js";
import { LIMITS } from "../limits.js";
import { Feed } from "./feed.js";

/** @import { Json } from "../values.js" */
/** @typedef {"host" | "server" | "view" | "sandbox"} Party */
/**
 * @typedef {object} About
 * @property {Json} [message] the text, parsed
 * @property {Json} [request] the request that it answers
 * @property {string} [failure] what is wrong with it, beyond what `message` says
 */

/** The host asks these to find out whether the other side has them, so "no" is a correct answer. */
const OPTIONAL_METHODS = ["server/discover", "ui/resource-teardown"];

export const log = new Feed("log", { failures: "Failures only" });

/**
 * Records a message as the text that crossed.
 * @param {Party} from
 * @param {Party} to
 * @param {string} label
 * @param {string} text
 * @param {About} [about]
 */
export function logMessage(from, to, label, text, about = {}) {
  const { length } = text;
  // A slice alone would keep the whole of a large text in memory.
  const kept = length > LIMITS.logEntryCharacters ? structuredClone(text.slice(0, LIMITS.logEntryCharacters)) : text;
  const name = label.slice(0, 200);
  const route = `${from} → ${to}`;
  const subject = subjectOf(about.message?.method ? about.message : about.request);
  const isDeclined = declinesOptionalMethod(about);
  const outcome = isDeclined ? "not supported" : failureOf(about);
  const draw = (/** @type {HTMLElement} */ time) => {
    const summary = element(
      "summary",
      {},
      time,
      badge(route, [from, to].includes("server") ? "info" : ""),
      element(
        "span",
        { class: "row" },
        element("code", {}, name),
        subject && element("b", { class: "mono" }, subject),
        outcome && badge(outcome, isDeclined ? "" : "bad"),
      ),
      element("span", { class: "muted push", title: "Characters" }, length.toLocaleString("en")),
    );
    const entry = element("details", { "data-from": from, "data-to": to, "data-label": name }, summary);
    const cut =
      length > kept.length && element("p", { class: "muted" }, `The log keeps the first ${kept.length} characters.`);
    const fill = () => entry.append(element("div", {}, element("pre", {}, longText(kept, 4000)), cut));
    entry.addEventListener("toggle", fill, { once: true });
    return entry;
  };
  log.add({ draw, texts: [route, name, subject, outcome, kept], failed: outcome !== "" && !isDeclined });
}

/** @param {string} note */
export function logNote(note, failed = false) {
  const text = note.slice(0, LIMITS.policyCharacters);
  log.add({
    draw: (time) => element("p", { class: failed ? "bad" : "muted" }, time, " ", text),
    texts: [text],
    failed,
  });
}

/**
 * The tool, prompt or resource that a request is about.
 * @param {Json} [request]
 */
function subjectOf(request) {
  const subject = request?.params?.name ?? request?.params?.uri;
  return typeof subject === "string" ? brief(subject, 100) : "";
}

/** @param {About} about */
function failureOf({ message, failure = "" }) {
  if (message?.error) return `error ${brief(message.error.code, 20)}`;
  const result = message?.method === "ui/notifications/tool-result" ? message.params : message?.result;
  return result?.isError === true ? "isError" : failure;
}

/** @param {About} about */
function declinesOptionalMethod({ message, request, failure }) {
  if (!OPTIONAL_METHODS.includes(request?.method)) return false;
  // A legacy server turns down server/discover in many ways, since it has no session yet.
  const isLegacyRefusal = request?.method === "server/discover" && (message?.error || failure === "HTTP 400");
  return Boolean(isLegacyRefusal) || message?.error?.code === METHOD_NOT_FOUND;
}
