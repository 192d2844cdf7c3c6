// Reads as much of a JSON Schema as it takes to choose a control. Whether a value fits is for the validator to say.
import { brief, isObject } from "../../common/json-text.js";

/** @import { Json } from "../values.js" */
/** @typedef {{value: unknown, label: string}} Choice */

const MOST_WRAPPERS = 8;

/**
 * The schema without what only wraps it: a local `$ref`, an `allOf` of one, or a choice between it and null.
 * @param {unknown} root
 * @param {unknown} schema
 * @returns {Json}
 */
export function unwrapped(root, schema, depth = 0) {
  if (!isObject(schema) || depth > MOST_WRAPPERS) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const options = [allOf ?? anyOf ?? oneOf ?? []].flat().filter((option) => option?.type !== "null");
  const inner = typeof $ref === "string" ? pointedAt(root, $ref) : options.length === 1 && options[0];
  return inner ? { ...unwrapped(root, inner, depth + 1), ...own } : schema;
}

/**
 * @param {any} root
 * @param {string} reference
 */
function pointedAt(root, reference) {
  const [start, ...keys] = reference.split("/");
  const step = (/** @type {any} */ here, /** @type {string} */ key) =>
    here?.[decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")];
  try {
    return start === "#" ? keys.reduce(step, root) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The types that it allows, other than null.
 * @param {Json} schema
 * @returns {unknown[]}
 */
export function typesOf(schema) {
  return [schema.type ?? (schema.properties ? "object" : [])].flat().filter((type) => type !== "null");
}

/**
 * The values of an `enum`, or of the titled form that elicitation uses. None if any value is allowed.
 * @param {Json} schema
 * @returns {Choice[]}
 */
export function choicesOf(schema) {
  /** @type {(value: unknown, title?: unknown) => Choice} */
  const choice = (value, title) => ({ value, label: brief(typeof title === "string" ? title : value, 100) || '""' });
  if (Array.isArray(schema.enum)) return schema.enum.map((value, index) => choice(value, schema.enumNames?.[index]));
  const options = [schema.oneOf ?? schema.anyOf ?? schema].flat();
  return options.every((each) => each?.const !== undefined)
    ? options.map((each) => choice(each.const, each.title))
    : [];
}

/**
 * @param {Json} schema
 * @returns {{name: string, schema: unknown, required: boolean}[]}
 */
export function propertiesOf({ properties, required }) {
  const declared = new Map(Object.entries(isObject(properties) ? properties : {}));
  const needed = new Set(Array.isArray(required) ? required.filter((name) => typeof name === "string") : []);
  const names = [...new Set([...declared.keys(), ...needed])];
  return names.map((name) => ({ name, schema: declared.get(name), required: needed.has(name) }));
}

/** @param {Json} schema */
export function isSecret(schema) {
  return schema.format === "password" || schema.writeOnly === true;
}
