import { isObject } from "../../common/json-text.js";
import { Problem } from "../problem.js";
import { resolveReference } from "../schema.js";
import { hasUnsafeInteger, quote } from "../values.js";

/** @import { Json } from "../values.js" */

const DEEPEST = 8;
const MOST_VALUES = 1000;

/**
 * Arguments to start from: each default, and a blank of the right type for each required property.
 * @param {any} root an input schema, however odd
 * @returns {Json}
 */
export function argumentTemplate(root) {
  let values = 0;
  /**
   * @param {any} schema
   * @param {number} depth
   * @returns {unknown}
   */
  const sample = (schema, depth) => {
    if (!isObject(schema) || depth > DEEPEST || ++values > MOST_VALUES) return null;
    const given = [schema.default, schema.const, schema.enum?.[0]].find((value) => value !== undefined);
    if (given !== undefined) return given;
    if (schema.$ref) return sample(resolveReference(root, schema.$ref), depth + 1);
    const option = (schema.oneOf ?? schema.anyOf ?? schema.allOf)?.[0];
    if (option && !schema.properties) return sample({ type: schema.type, ...option }, depth + 1);
    const type = [schema.type].flat().find((each) => each !== "null") ?? (schema.properties && "object");
    if (type === "integer" || type === "number") return schema.minimum ?? 0;
    if (type !== "object") return { string: "", boolean: false, array: [] }[String(type)] ?? null;
    const wanted = Object.entries(schema.properties ?? {}).filter(
      ([name, property]) => schema.required?.includes(name) || property?.default !== undefined,
    );
    return Object.fromEntries(wanted.map(([name, property]) => [name, sample(property, depth + 1)]));
  };
  try {
    const template = sample(root, 0);
    return isObject(template) ? template : {};
  } catch {
    return {};
  }
}

/**
 * @param {string} text
 * @returns {Json}
 */
export function parseArguments(text) {
  let value;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Problem(`The arguments are not valid JSON: ${/** @type {Error} */ (error).message}`);
  }
  if (!isObject(value)) throw new Problem(`The arguments are ${quote(value)}, not a JSON object.`);
  if (/\d{16}/.test(text) && hasUnsafeInteger(value)) {
    throw new Problem("The arguments hold an integer beyond 2^53, which a browser would round. Write it as a string.");
  }
  return value;
}
