import { isObject } from "../../common/json-text.js";
import { Problem } from "../problem.js";
import { hasUnsafeInteger, quote } from "../values.js";
import { choicesOf, propertiesOf, typesOf, unwrapped } from "./shape.js";

/** @import { Json } from "../values.js" */

const DEEPEST = 8;
const MOST_VALUES = 1000;
/** @type {Map<unknown, unknown>} */
const BLANKS = new Map(Object.entries({ string: "", boolean: false, array: [] }));

/**
 * Arguments to start from: each default, and a blank of the right type for each required property.
 * @param {any} root an input schema, however odd
 * @returns {Json}
 */
export function argumentTemplate(root) {
  let values = 0;
  /**
   * @param {unknown} given
   * @param {number} depth
   * @returns {unknown}
   */
  const sample = (given, depth) => {
    if (depth > DEEPEST || ++values > MOST_VALUES) return null;
    const schema = unwrapped(root, given);
    const preset = [schema.default, choicesOf(schema)[0]?.value].find((value) => value !== undefined);
    if (preset !== undefined) return preset;
    const option = (schema.oneOf ?? schema.anyOf ?? schema.allOf)?.[0];
    if (option && !schema.properties) return sample({ type: schema.type, ...option }, depth + 1);
    const [type] = typesOf(schema);
    if (type === "integer" || type === "number") return schema.minimum ?? 0;
    if (type !== "object") return BLANKS.get(type) ?? null;
    const wanted = propertiesOf(schema).filter(
      (each) => each.required || unwrapped(root, each.schema).default !== undefined,
    );
    return Object.fromEntries(wanted.map((each) => [each.name, sample(each.schema, depth + 1)]));
  };
  const template = sample(root, 0);
  return isObject(template) ? template : {};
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
    throw new Problem(
      "The arguments contain an integer beyond 2^53, which a browser would round. Write it as a string.",
    );
  }
  return value;
}
