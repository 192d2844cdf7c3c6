// What is on show is kept in the address's fragment, so that it can be linked to and Back works.
import { readConfig } from "../common/dom.js";

export const DEFAULT_RUN = "default";
const TABS = ["catalogue", "traffic", "calls", "verdicts"];

/** @typedef {"tab" | "run" | "variant" | "era" | "entry" | "client"} Part */

export function place() {
  const parts = new URLSearchParams(location.hash.slice(1));
  return {
    tab: TABS.find((tab) => tab === parts.get("tab")) ?? TABS[0],
    run: parts.get("run") || DEFAULT_RUN,
    variant: parts.get("variant"),
    era: parts.get("era"),
    entry: parts.get("entry"),
    client: parts.get("client"),
  };
}

/**
 * A link to this tab and run, unless `parts` names others.
 * @param {Partial<Record<Part, string | number | null>>} parts
 */
export function linkTo(parts) {
  const { tab, run } = place();
  const given = Object.entries({ tab, run, ...parts }).filter(
    ([name, value]) => value && !(name === "run" && value === DEFAULT_RUN),
  );
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * An MCP path, recorded under the run on show.
 * @param {string} path
 */
export function inRun(path) {
  const { run } = place();
  return run === DEFAULT_RUN ? path : `/run/${encodeURIComponent(run)}${path}`;
}

/**
 * The URL to give to a host.
 * @param {string} path
 */
export function endpointUrl(path) {
  return (readConfig().publicUrl ?? location.origin) + inRun(path);
}
