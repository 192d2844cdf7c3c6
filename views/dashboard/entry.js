// One entry of the journal.
import { copyButton } from "../common/clipboard.js";
import { badge, element } from "../common/dom.js";
import { count, jsonText } from "../common/json-text.js";
import { jsonView, longText } from "../common/json-view.js";
import { facts, variantLinks } from "./parts.js";

/**
 * @typedef {{seq: number, revision: number, started: number, kind: string, client: string, endpoint: string,
 *   variant: string | null, size: number, type?: string, era?: string, verb?: string, method?: string, name?: string,
 *   status?: number | null, state?: string, problem?: string, durationMs?: number | null}} Summary
 * @typedef {{headers?: Record<string, string>, body: string, size: number, sha256: string | null, truncated: boolean,
 *   masked: boolean}} Message
 */

/** @type {Record<string, string>} */
export const STATES = {
  open: "still open",
  cancelled: "cancelled",
  left: "the caller left",
  cut: "cut by the server",
  stopped: "the server stopped",
};

/** @param {Summary} entry */
export function title(entry) {
  return entry.kind === "event" ? ["event", entry.type ?? ""] : [entry.method || entry.verb || "", entry.name ?? ""];
}

/** @param {Summary} entry */
export function outcome({ kind, verb, method, name, state = "", status, problem }) {
  if (kind === "event") return { text: "reported", tone: "" };
  // Leaving is how a listening stream ends.
  const listens = verb === "GET" || method === "subscriptions/listen";
  if (state in STATES) return { text: STATES[state], tone: state === "open" ? "info" : listens ? "" : "warn" };
  // The reference view asks for a missing resource, to see whether the host passes on the error.
  const failed = (Boolean(problem) && !name?.startsWith("debug://trial/")) || (status ?? 0) >= 400;
  return { text: [status, problem].filter(Boolean).join(" "), tone: failed ? "bad" : "" };
}

/** @param {any} entry as the API gives it whole */
export function entryPage(entry) {
  const { request, response } = entry;
  const summary = { ...entry, verb: request?.verb, status: response?.status };
  const { text, tone } = outcome(summary);
  const head = [
    element(
      "div",
      { class: "row" },
      element("h2", { class: "title mono" }, title(summary).join(" ")),
      badge(text, tone),
      element(
        "span",
        { class: "push" },
        copyButton(() => jsonText(entry, { indent: "  " }), "Copy as JSON"),
      ),
    ),
    facts([
      ["Entry", `#${entry.seq}, at ${entry.timestamp}`],
      ["Client", entry.client],
      ["Protocol", entry.era && `${entry.protocolVersion} (${entry.era})`],
      ["Variant", entry.variant && variantLinks(entry.variant)],
      ["Session", entry.connection],
      ["Took", entry.durationMs != null && `${entry.durationMs.toLocaleString("en-US")} ms`],
    ]),
  ];
  if (entry.kind === "event") {
    const payload = element("div", { class: "code" }, jsonView(entry.payload, { open: 3 }));
    return [...head, entry.excerpt ? message("The payload", entry.excerpt) : payload];
  }
  const answer = response.status === null ? "← No response was sent" : `← ${response.status}`;
  return [...head, message(`→ ${request.verb} ${request.target}`, request), message(answer, response)];
}

/**
 * @param {string} caption
 * @param {Message} sent
 */
function message(caption, { headers = {}, body, size, sha256, truncated, masked }) {
  const fields = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const value = truncated ? undefined : parsed(body);
  /**
   * @param {string} label
   * @param {Node | string} content
   * @param {boolean} open
   */
  const fold = (label, content, open) => element("details", { open }, element("summary", {}, label), content);
  return element(
    "figure",
    { class: "code" },
    element("figcaption", {}, caption),
    masked && element("p", { class: "warn" }, "Credentials in this body are masked."),
    truncated &&
      element("p", { class: "warn" }, `Only the start is kept.${sha256 ? ` SHA-256 of the whole: ${sha256}` : ""}`),
    fields.length > 0 && fold(count(fields.length, "header"), element("pre", {}, fields.join("\n")), !size),
    size > 0 && fold(`${count(size, "byte")}, as text`, element("pre", {}, longText(body, 1500)), value === undefined),
    value !== undefined && jsonView(value, { open: 4 }),
  );
}

/**
 * The body's value, unless a tree would misstate it: parsing rounds long numbers and merges repeated keys.
 * @param {string} body
 */
function parsed(body) {
  /** @param {string} text */
  const keys = (text) => text.split(/"\s*:/).length;
  try {
    const value = JSON.parse(body);
    return /[:,[]\s*-?[\d.]{16}/.test(body) || keys(body) !== keys(JSON.stringify(value)) ? undefined : value;
  } catch {
    return undefined;
  }
}
