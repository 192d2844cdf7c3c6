// A small stand-in for a value of any size, which holds none of its text. The server's outline.py must agree.
import { characters, describeNonJson, isObject } from "../common/json-text.js";

/** @typedef {[string] | [string, Record<string, any>]} Outline Equal descriptions mean equal values. */
/** @typedef {{path: string, change: "intact" | "changed" | "dropped" | "added", sent?: string, received?: string}} Difference */

const MOST_VALUES = 200_000;
const MOST_FIELDS = 300;
const DEEPEST = 8;
const PLAIN_KEY = /^[^\ud800-\udfff]{0,80}$/u;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let entry = byte;
  for (let bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xedb88320 ^ (entry >>> 1) : entry >>> 1;
  return entry;
});

/**
 * The CRC-32 of the text as UTF-16. A frame that is no secure context has no `crypto.subtle`.
 * @param {string} text
 */
export function checksum(text) {
  let crc = -1;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    crc = CRC_TABLE[(crc ^ unit) & 255] ^ (crc >>> 8);
    crc = CRC_TABLE[(crc ^ (unit >> 8)) & 255] ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

/**
 * @param {unknown} root
 * @returns {Outline | null} null for a value with too many parts, as one with a cycle has
 */
export function outline(root) {
  /** @type {{key: string, value: any, depth: number, shown: boolean, first?: number, last?: number, open?: boolean}[]} */
  const nodes = [{ key: "", value: root, depth: 0, shown: true }];
  let room = MOST_FIELDS;
  for (const node of nodes) {
    const { value, depth, shown } = node;
    if (!isObject(value) && !Array.isArray(value)) continue;
    // postMessage keeps a key whose value is undefined, and JSON does not.
    const keys = Object.keys(value).filter((key) => /** @type {any} */ (value)[key] !== undefined);
    if (nodes.length + keys.length > MOST_VALUES) return null;
    const open = shown && depth < DEEPEST && keys.length <= room && keys.every((key) => PLAIN_KEY.test(key));
    if (open) room -= keys.length;
    Object.assign(node, { open, first: nodes.length, last: nodes.length + keys.length });
    for (const key of keys) nodes.push({ key, value: node.value[key], depth: depth + 1, shown: open });
  }
  /** @type {[string, Outline][]} */
  const done = new Array(nodes.length);
  for (let index = nodes.length; index--; ) {
    const { key, value, first, last, open } = nodes[index];
    const fields = first ? done.slice(first, last) : [];
    const description = first ? describeContainer(value, fields) : describe(key, value);
    done[index] = [key, open ? [description, Object.fromEntries(fields)] : [description]];
  }
  return done[0][1];
}

/**
 * @param {unknown} value
 * @param {[string, Outline][]} fields
 */
function describeContainer(value, fields) {
  const total = fields.reduce(
    (sum, [key, [text]]) => sum + (BigInt(checksum(`${key}:${text}`)) ** 2n % 0xfffffffbn),
    0n,
  );
  return `${Array.isArray(value) ? "list" : "object"} of ${fields.length} #${BigInt.asUintN(32, total).toString(16)}`;
}

/**
 * @param {string} key
 * @param {any} value
 */
function describe(key, value) {
  if (typeof value === "number") return String(Number.isInteger(value) ? BigInt(value) : value);
  if (typeof value !== "string") return describeNonJson(value)?.slice(0, 80) ?? String(value);
  const isLabel = (key === "type" || key === "mimeType") && /^[a-z_/+-]{1,30}$/.test(value);
  return isLabel ? `"${value}"` : `text of ${characters(value)} #${checksum(value).toString(16)}`;
}

/** @param {Outline} node */
const fieldsOf = (node) => new Map(Object.entries(node[1] ?? {}));

/**
 * @param {string} path
 * @param {string} key
 */
const join = (path, key) => `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/**
 * Each top-level field that is intact, and each difference at its deepest known place.
 * @param {string} path
 * @param {Outline} sent
 * @param {Outline} received
 * @returns {Difference[]}
 */
export function compare(path, sent, received) {
  /** @type {(at: string, text: string) => Difference} */
  const intact = (at, text) => ({ path: at, change: "intact", sent: text, received: text });
  const theirs = fieldsOf(received);
  const same = [...fieldsOf(sent)].filter(([key, [text]]) => theirs.get(key)?.[0] === text);
  const all = [...differences(path, sent, received), ...same.map(([key, [text]]) => intact(join(path, key), text))];
  return all.length ? all : [intact(path, sent[0])];
}

/**
 * @param {string} path
 * @param {Outline} [sent]
 * @param {Outline} [received]
 * @returns {Difference[]}
 */
function differences(path, sent, received) {
  const both = { sent: sent?.[0], received: received?.[0] };
  if (!sent || !received) return [{ path, change: sent ? "dropped" : "added", ...both }];
  if (sent[0] === received[0]) return [];
  const [ours, theirs] = [fieldsOf(sent), fieldsOf(received)];
  const alike = sent[1] && received[1] && sent[0].slice(0, 4) === received[0].slice(0, 4);
  const keys = alike ? [...new Set([...ours.keys(), ...theirs.keys()])] : [];
  const inner = keys.flatMap((key) => differences(join(path, key), ours.get(key), theirs.get(key)));
  return inner.length ? inner : [{ path, change: "changed", ...both }];
}
