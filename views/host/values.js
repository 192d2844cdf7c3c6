import { jsonText } from "../common/json-text.js";

/** @typedef {Record<string, any>} Json */

/**
 * A short quotation of someone else's value, for a message.
 * @param {unknown} value
 */
export function quote(value, limit = 120) {
  return value === undefined ? "missing" : jsonText(value, { limit });
}

/**
 * JSON text, or undefined for what postMessage can carry and JSON cannot: cycles, BigInt, bottomless nesting.
 * @param {unknown} value
 */
export function serialize(value) {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/**
 * Every value inside `root` with its depth. It does not recurse, so no nesting overflows the stack.
 * @param {unknown} root
 * @returns {Generator<[unknown, number]>}
 */
export function* descendants(root) {
  /** @type {[unknown, number][]} */
  const pending = [[root, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    yield next;
    const [value, depth] = next;
    if (typeof value !== "object" || value === null) continue;
    for (const child of Object.values(value)) pending.push([child, depth + 1]);
  }
}

/**
 * Whether a parsed value holds an integer that may not be the one in its JSON text.
 * @param {unknown} root
 */
export function hasUnsafeInteger(root) {
  for (const [value] of descendants(root)) if (Number.isInteger(value) && !Number.isSafeInteger(value)) return true;
  return false;
}

/** @param {unknown} value */
export function isBase64(value) {
  return typeof value === "string" && value.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(value.replace(/={1,2}$/, ""));
}
