// Records what the sandbox saw, and shows it as notices.
import { logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { observed, record } from "../page/status.js";
import { quote } from "../values.js";
import { explain } from "./explain.js";

/** @import { Json } from "../values.js" */
/**
 * Something that a view said or suffered, as the sandbox saw it.
 * @typedef {object} Sighting
 * @property {string} kind "error", "console", "load", "csp" or "sandbox"
 * @property {string} what the sort of error, the console's method, what loaded, the directive, or what was tried
 * @property {string} message
 * @property {string} url what was loaded or blocked
 * @property {number} status HTTP's, or 0
 * @property {string} file "" for the view's own document
 * @property {number} line 0 if it is not known
 * @property {number} column
 * @property {string} excerpt the code at that place
 * @property {string} stack
 */
/** @typedef {{level: "error" | "warning" | "info", summary: string, advice: string}} Explanation */
/** @typedef {Sighting & Explanation & {time: number}} Incident `time` is in seconds since 1970 */

const MOST_INCIDENTS = 100;
const MOST_CHARACTERS = 4000;

/**
 * @param {string} uri
 * @param {Json} policy what the sandbox's server made of the declared domains
 */
export function reportPolicy(uri, { header, approved, refused }) {
  logNote(`Content-Security-Policy of ${uri}: ${header}`);
  for (const entry of refused) {
    warn(
      `${quote(entry)} in the view's csp is not an origin in a list that the spec names.`,
      "A host leaves it out, so it cannot loosen the policy.",
    );
  }
  const domains = [...new Set(Object.values(approved).flat())];
  if (domains.length)
    warn(`The view may reach ${domains.join(", ")}.`, "It declared these. Everything else is blocked.");
}

/** @param {Json} params */
export function reportIncident(params) {
  if (observed.incidents.length >= MOST_INCIDENTS) return;
  const seen = cleaned(params);
  const incident = { ...seen, ...explain(seen), time: Date.now() / 1000 };
  observed.incidents.push(incident);
  if (seen.kind === "csp") record("cspViolations", { directive: seen.what, blocked: seen.url });
  else if (seen.kind === "error") record("scriptErrors", seen.message);
  else if (seen.kind === "load" && ["script", "link"].includes(seen.what)) record("scriptErrors", incident.summary);
  if (incident.level === "info") logNote(incident.summary);
  else warn(incident.summary, incident.advice);
  window.dispatchEvent(new CustomEvent("incident", { detail: incident }));
}

/**
 * A view shares the sandbox's origin, so it could send anything in the sandbox's name.
 * @param {Json} params
 * @returns {Sighting}
 */
function cleaned(params) {
  const texts = ["kind", "what", "message", "url", "file", "excerpt", "stack"].map((key) => [
    key,
    typeof params[key] === "string" ? params[key].slice(0, MOST_CHARACTERS).replace(/\p{Surrogate}/gu, "\ufffd") : "",
  ]);
  const numbers = ["status", "line", "column"].map((key) => [key, Number.isSafeInteger(params[key]) ? params[key] : 0]);
  return Object.fromEntries([...texts, ...numbers]);
}
