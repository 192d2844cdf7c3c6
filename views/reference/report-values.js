// Makes a host's values fit for a report.
import { brief, isObject } from "../common/json-text.js";

export const MARKER = /\b[A-Z]{3,12}-[0-9A-F]{6}\b/g;

/**
 * A bounded copy that JSON can carry, with no marker in it: a host may show the view's calls to the model.
 * @param {any} value
 * @returns {any}
 */
export function abridge(value, budget = { values: 40 }, depth = 0) {
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  const isContainer = isObject(value) || Array.isArray(value);
  if (!isContainer || depth > 5 || budget.values <= 0) return isContainer ? "…" : word(value);
  const entries = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .slice(0, 120);
  budget.values -= entries.length;
  const copies = entries.map(([key, member]) => [word(key), abridge(member, budget, depth + 1)]);
  return Array.isArray(value) ? copies.map(([, copy]) => copy) : Object.fromEntries(copies);
}

/**
 * Short, with no marker, and no half of a surrogate pair, for which the server would refuse the whole report.
 * @param {unknown} value
 */
export const word = (value, limit = 120) =>
  brief(value, limit)
    .replace(MARKER, "[marker]")
    .replace(/[\ud800-\udfff]/gu, "?");
