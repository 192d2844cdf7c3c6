// Text for anything that postMessage can carry: JSON.stringify throws on cycles, BigInt and deep nesting,
// and hides a Map or an undefined.

const LONGEST_TEXT = 2 ** 28;
const DEEPEST_INDENT = 32;

/** @param {unknown} value */
const typeName = (value) => Object.prototype.toString.call(value).slice(8, -1);

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  return typeName(value) === "Object";
}

/**
 * What a value is, if JSON has no such value.
 * @param {any} value
 * @returns {string | undefined}
 */
export function describeNonJson(value) {
  const type = typeName(value);
  if (["Object", "Array", "Null"].includes(type)) return undefined;
  if (["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return undefined;
  if (value === undefined) return "<undefined>";
  const size = value.byteLength ?? value.size;
  return size === undefined ? `<${type} ${value}>` : `<${type} of ${size}>`;
}

/**
 * The value as JSON, in which a cycle or a non-JSON value is a string that names it.
 * Past `limit` characters the text ends in an ellipsis, and the rest of the value is never visited.
 * @param {unknown} root
 * @param {{indent?: string, limit?: number}} [options]
 */
export function jsonText(root, { indent = "", limit = LONGEST_TEXT } = {}) {
  /** @type {{value: any, keys: string[] | null, next: number}[]} */
  const path = [];
  const ancestors = new Set();
  const newline = () => indent && `\n${indent.repeat(Math.min(path.length, DEEPEST_INDENT))}`;
  /** @param {any} value */
  const begin = (value) => {
    const odd = ancestors.has(value) ? "<cycle>" : describeNonJson(value);
    if (odd || typeof value === "string") return JSON.stringify((odd ?? value).slice(0, limit));
    if (typeof value !== "object" || !value) return String(value);
    ancestors.add(value);
    path.push({ value, keys: Array.isArray(value) ? null : Object.keys(value), next: 0 });
    return Array.isArray(value) ? "[" : "{";
  };
  let text = begin(root);
  while (path.length && text.length <= limit) {
    const top = path[path.length - 1];
    const index = top.next++;
    if (index < (top.keys ?? top.value).length) {
      text += (index ? "," : "") + newline();
      if (top.keys) text += JSON.stringify(top.keys[index]) + (indent ? ": " : ":");
      text += begin(top.value[top.keys ? top.keys[index] : index]);
    } else {
      ancestors.delete(path.pop()?.value);
      text += (index ? newline() : "") + (top.keys ? "}" : "]");
    }
  }
  return text.length > limit ? `${text.slice(0, limit)}…` : text;
}

/**
 * Compact JSON to measure or to search. The browser's own writer is several times quicker, where it can cope.
 * @param {unknown} value
 */
export function compactJson(value) {
  try {
    return JSON.stringify(value) ?? jsonText(value);
  } catch {
    return jsonText(value);
  }
}

/**
 * One short line for a value that ought to be a string, and may be anything.
 * @param {unknown} value
 */
export function brief(value, limit = 200) {
  if (typeof value !== "string") return jsonText(value, { limit });
  return value.length > limit ? `${value.slice(0, limit)}…` : value;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * An outline's "text of 5 #1f" in plain words. The checksum stays, since two values of one size differ only in that.
 * @param {string} description
 */
export function spelledOut(description) {
  const [, kind, size, sum] = /^(text|list|object) of (\d+) (#\w+)$/.exec(description) ?? [];
  const unit = { text: "character", list: "item", object: "key" }[kind];
  return unit ? `${count(Number(size), unit)} (${sum})` : description;
}

/**
 * Counts code points, as the server does.
 * @param {string} text
 */
export function characters(text) {
  const pairs = /[\ud800-\udbff][\udc00-\udfff]/g;
  let length = text.length;
  while (pairs.test(text)) length--;
  return length;
}
