// What the dashboard says in front of the user's own server, where debug-tool and its view are absent.
import { badge, element } from "../common/dom.js";
import { get } from "./api.js";
import { backLink, banner, clauseLink, copyable, endpointField, facts, muted } from "./parts.js";
import { Answers, endpointUrl, server } from "./server.js";
import { legalityBadges } from "./variant.js";

/** @typedef {import("./variant.js").Variant} Variant */

/** @type {Answers<Record<string, string>>} */
const fixtures = new Answers();

export async function loadRelay() {
  if (server.relay?.instance !== server.instance) server.relay = { ...(await get("relay")), instance: server.instance };
}

export const loadFixtures = () => fixtures.load("all", server.instance, () => get("relay/fixtures"));

/**
 * Why the variant cannot act on the user's server, if it cannot.
 * @param {Variant} variant
 */
export const fixtureReason = (variant) => fixtures.get("all")?.value?.[variant.id];

export function howToConnect() {
  if (server.relay?.stdio) return [element("p", {}, "Call a tool in the host that started this proxy.")];
  const words =
    "Give this URL to your host instead of your server's, and call a tool. The traffic appears here at once.";
  return [element("p", {}, words), endpointField()];
}

export function relayWelcome() {
  return [
    element("h2", { class: "title" }, "Add a fault to your own server"),
    element("p", {}, "Choose a variant, and connect your host to its URL. It changes your server's real replies."),
    muted("Those marked “not here” need debug-server's own tool or view."),
  ];
}

/** @param {Variant} variant */
export const fixtureBadge = (variant) => Boolean(fixtureReason(variant)) && badge("not here");

/** @param {Variant} variant */
export function relayedVariantPage(variant) {
  const reason = fixtureReason(variant);
  const where = server.relay?.stdio
    ? copyable(`--variant ${variant.id}`, "Copy option")
    : copyable(endpointUrl(variant.path), "Copy URL");
  return [
    backLink({ variant: "", era: "" }),
    element("div", { class: "row" }, element("h2", { class: "title mono" }, variant.id), legalityBadges(variant)),
    element("p", { class: "lead" }, variant.summary),
    reason ? banner("warn", `It cannot act on your server, because ${reason}. debug-server serve has it.`) : where,
    facts([
      ["A good host", variant.expect],
      ["Clause", clauseLink(Object.values(variant.clauses).at(-1) ?? "")],
    ]),
    !reason && muted("It acts on each of your tools, results or views that it fits. Calls still reach your server."),
  ];
}

/**
 * Where a relayed call stopped, and what that may mean.
 * @param {{state: string, problem: string, view: string | null, failedRead: number | null, fromView: boolean,
 *   evidence: Record<string, number>}} journey
 */
export function relayedHint({ state, problem, view, failedRead, fromView, evidence }) {
  if (view === null) return "The host has not listed this tool through the proxy, so its view is not known.";
  if (fromView) return "Only a view may call this tool.";
  if (!view) return "The listing that the host got links no view to this tool.";
  if (failedRead) return `The host asked for ${view} in #${failedRead}, and that read failed.`;
  if (evidence["view-called"]) return "A tool that only views may call was called next, so a view is running.";
  if (evidence["view-read"])
    return "The host has your view. What happens inside it does not pass through the proxy: try check --browser.";
  if (state === "open") return "The call is still open, and the host has not read your view so far.";
  const why =
    problem || !evidence.answered
      ? "The call did not succeed, so the host may have had nothing to show."
      : "It may not support MCP Apps, or may have an old copy in its cache.";
  return `The host never read your view, ${view}. ${why}`;
}
