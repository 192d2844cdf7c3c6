// One entry of the journal.
import { copyButton } from "../common/clipboard.js";
import { badge, element } from "../common/dom.js";
import { jsonText } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { message } from "./body.js";
import { entryLink, facts, muted, variantLinks } from "./parts.js";

/**
 * @typedef {{seq: number, revision: number, started: number, kind: string, client: string, endpoint: string,
 *   variant: string | null, size: number, type?: string, era?: string, verb?: string, method?: string, name?: string,
 *   status?: number | null, state?: string, problem?: string, durationMs?: number | null,
 *   transport?: string, batch?: number | null, resumes?: number | null, resumedBy?: number | null,
 *   api?: string, answer?: string, step?: string}} Summary
 */

/** @type {Record<string, string>} */
const STATES = {
  open: "still open",
  cancelled: "cancelled",
  left: "the client disconnected",
  cut: "closed by the server",
  stopped: "the server stopped",
};

/** @param {Summary} entry */
export function title(entry) {
  if (entry.kind === "login") return ["login", entry.step?.replace("-", " ") ?? ""];
  if (entry.kind === "model") return ["model", entry.answer || entry.api || entry.verb || ""];
  return entry.kind === "event" ? ["event", entry.type ?? ""] : [entry.method || entry.verb || "", entry.name ?? ""];
}

/** @param {Partial<Summary>} entry */
export function outcome({ kind, verb, method, name, state = "", status, problem, batch }) {
  if (kind === "event") return { text: "reported", tone: "" };
  // Leaving is how a listening stream ends.
  const listens = verb === "GET" || method === "subscriptions/listen";
  if (state in STATES) return { text: STATES[state], tone: state === "open" ? "info" : listens ? "" : "warn" };
  // The reference view asks for a missing resource, to see whether the host passes on the error.
  const failed = (Boolean(problem) && !name?.startsWith("debug://trial/")) || (status ?? 0) >= 400;
  return { text: [status, problem].filter(Boolean).join(" ") || (batch ? "done" : ""), tone: failed ? "bad" : "" };
}

/**
 * How it travelled, where that was not one request with its own response. Each remark may point to another entry.
 * @param {Partial<Summary>} entry
 * @returns {{words: string, seq?: number}[]}
 */
export function carriage({ transport, batch, resumes, resumedBy }) {
  const others = Object.entries({ "in batch": batch, resumes, "resumed by": resumedBy });
  return [
    ...(transport === "sse" ? [{ words: "HTTP+SSE" }] : []),
    ...others.flatMap(([words, seq]) => (seq ? [{ words: `${words} #${seq}`, seq }] : [])),
  ];
}

/** @param {Partial<Summary>} entry */
export function carriageBadges(entry) {
  return carriage(entry).map(({ words, seq }) => (seq ? entryLink(seq, badge(words)) : badge(words)));
}

/** @param {any} entry */
function replyNote({ transport, batch, retryMs, response }) {
  if (batch) return "This message and its reply travelled inside the batch, which has the HTTP status.";
  if (transport === "sse" && response.status === 202 && response.size)
    return "The 202 had no body. What follows was sent on the session's event stream, a message to each event.";
  if (retryMs)
    return `The server ended this connection early, and asked the client to reconnect in ${retryMs} ms. The rest is in the GET that resumes it, if there was one.`;
  return "";
}

/**
 * It comes first, since the request's excerpt seldom reaches past a host's own prompt.
 * @param {any} entry
 */
function modelInput({ modelInput: { result, refusals, call, ...rest }, revision }) {
  // A later request repeats the result, so `result: null` would read as if the model had lost it.
  const shown = result ? { refusals, result, call, ...rest } : { refusals, ...rest };
  return element(
    "section",
    { class: "stack", "data-version": revision },
    element("h3", {}, "What the model got"),
    !result && muted("The tool's result is shown with the first request after the call."),
    element("div", { class: "code" }, jsonView(shown, { open: result ? 2 : 3 })),
  );
}

/** @param {any} answer an entry as the API gives it whole, with its bodies made readable */
export function entryPage({ readable, ...entry }) {
  const { request, response } = entry;
  const summary = { ...entry, verb: request?.verb, status: response?.status };
  const { text, tone } = outcome(summary);
  const head = [
    element(
      "div",
      { class: "row" },
      element("h2", { class: "title mono" }, title(summary).join(" ")),
      badge(text, tone),
      carriageBadges(summary),
      element(
        "span",
        { class: "push", "data-version": entry.revision },
        copyButton(() => jsonText(entry, { indent: "  " }), "Copy as JSON"),
      ),
    ),
    facts([
      ["Entry", `#${entry.seq}, at ${entry.timestamp}`],
      ["Client", entry.client],
      ["Model API", entry.api],
      ["Protocol", entry.era && `${entry.protocolVersion} (${entry.era})`],
      ["Variant", entry.variant && variantLinks(entry.variant)],
      ["Note", entry.reason],
      ["Session", entry.connection],
      ["Took", entry.durationMs != null && `${entry.durationMs.toLocaleString("en-US")} ms`],
    ]),
  ];
  if (entry.kind === "event") {
    const payload = element(
      "div",
      { class: "code", "data-version": entry.revision },
      jsonView(entry.payload, { open: 3 }),
    );
    return [...head, entry.excerpt ? message("The payload", entry.excerpt, readable.payload) : payload];
  }
  const answer = `← ${response.status ?? (response.size || entry.batch ? "" : entry.state === "open" ? "No response yet" : "No response was sent")}`;
  return [
    ...head,
    entry.modelInput && modelInput(entry),
    message(`→ ${request.verb} ${request.target}`, request, readable.request),
    replyNote(entry) && muted(replyNote(entry)),
    message(answer, response, readable.response),
  ];
}
