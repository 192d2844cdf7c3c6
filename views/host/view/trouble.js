// Puts what the sandbox saw into notices that say how to mend it.
import { brief } from "../../common/json-text.js";
import { logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { record } from "../page/status.js";
import { quote } from "../values.js";
import { SANDBOX_ORIGIN } from "./frame.js";

/** @import { Json } from "../values.js" */

/** @type {[RegExp, string][]} which list of `_meta.ui.csp` opens which directives */
const LISTS = [
  [/^connect-src/, "connectDomains"],
  [/^(script|style|img|media|font)-src/, "resourceDomains"],
  [/^frame-src/, "frameDomains"],
  [/^base-uri/, "baseUriDomains"],
];
const NO_SERVER =
  "A view is one document with no server behind it, so a relative URL leads nowhere. " +
  "Inline the file, or give a full URL and declare its origin in _meta.ui.csp.";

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
  if (domains.length) warn(`The view may reach ${domains.join(", ")}.`, "It declared these. All else is blocked.");
}

/** @param {Json} params */
export function reportScriptError({ message, isRelative }) {
  if (!record("scriptErrors", String(message))) return;
  warn(`An error in the view: ${brief(message, 500)}`, isRelative ? NO_SERVER : "");
}

/** @param {Json} params */
export function reportViolation(params) {
  const [directive, blocked] = [String(params.directive), String(params.blocked)];
  if (!record("cspViolations", { directive, blocked })) return;
  logNote(`The view's CSP blocked ${blocked} (${directive}).`);
  // Libraries such as zod try eval and do without. A view that needs it fails with a script error.
  if (blocked === "eval") return;
  const origin = /^(https?|wss?):/.test(blocked) && URL.canParse(blocked) && new URL(blocked).origin;
  const list = LISTS.find(([directives]) => directives.test(directive))?.[1];
  if (origin === SANDBOX_ORIGIN) return warn(`The view's CSP (${directive}) blocked a relative URL.`, NO_SERVER);
  warn(
    `The view's CSP (${directive}) blocked ${brief(origin || blocked)}.`,
    origin && list
      ? `Add "${origin}" to _meta.ui.csp.${list} of the resource's contents, if the view needs it.`
      : "No declaration allows that.",
  );
}

/** @param {Json} params */
export function reportNavigation({ blocked }) {
  warn(
    `The view tried to navigate to ${brief(blocked)}, and its CSP blocked that.`,
    "Leaving or reloading its document ends a view. For a link, send ui/open-link.",
  );
}
