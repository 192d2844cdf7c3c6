import { isObject } from "../common/json-text.js";
import { LIMITS } from "./limits.js";
import { quote } from "./values.js";

/** @import { Json } from "./values.js" */
/** @typedef {{fault?: string, whyUnusable?: string}} Outcome */
/** @typedef {(schema: any, value: any, path: string) => string | undefined} Check */
/** @typedef {(schema: Json, value: any, path: string, check: Check) => string | undefined} Rule */

const DIALECTS = /^https?:\/\/json-schema\.org\/(draft\/2020-12|draft-07)\/schema#?$/;
const UNCHECKED_KEYWORDS = ["unevaluatedProperties", "unevaluatedItems", "$dynamicRef"];

class Unusable extends Error {}

/**
 * The first way in which `value` breaks a JSON Schema (2020-12 or draft-07), if any. No `$ref` is ever fetched.
 * A schema that this cannot apply blames nothing on the value.
 * @param {any} root
 * @param {unknown} value
 * @returns {Outcome}
 */
export function schemaOutcome(root, value) {
  let steps = 0;
  const refStandsAlone = String(root.$schema).includes("draft-07");
  /** @type {Check} */
  const check = (schema, item, path) => {
    if (++steps > LIMITS.schemaSteps) throw new Unusable(`it takes over ${LIMITS.schemaSteps} steps`);
    if (!isObject(schema)) return schema === false ? `${path} is not allowed` : undefined;
    const unchecked = UNCHECKED_KEYWORDS.find((keyword) => keyword in schema);
    if (unchecked) throw new Unusable(`this host does not implement ${unchecked}`);
    if (schema.$ref !== undefined) {
      const target = resolveReference(root, schema.$ref);
      if (target === undefined) return `the schema's $ref ${quote(schema.$ref)} leads nowhere inside it`;
      const fault = check(target, item, path);
      if (fault || refStandsAlone) return fault;
    }
    return firstFault(RULES, (rule) => rule(schema, item, path, check));
  };
  try {
    if (root.$schema && !DIALECTS.test(root.$schema)) throw new Unusable(`${quote(root.$schema)} is not supported`);
    return { fault: check(root, value, "$") };
  } catch (thrown) {
    const reason =
      thrown instanceof Unusable
        ? thrown.message
        : "it is malformed, refers to itself without end, or meets a value that nests too deep";
    return { whyUnusable: reason };
  }
}

/**
 * @param {any} root
 * @param {string} reference
 */
export function resolveReference(root, reference) {
  if (reference !== "#" && !reference.startsWith("#/")) {
    if (!reference.startsWith("#") && reference.includes(":") && !root.$id) return undefined;
    throw new Unusable(`this host follows only JSON pointers, not ${quote(reference)}`);
  }
  const keys = decodeURIComponent(reference).split("/").slice(1);
  return keys.reduce((parent, key) => parent?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => string | undefined} faultOf
 */
function firstFault(items, faultOf) {
  for (const item of items) {
    const fault = faultOf(item);
    if (fault) return fault;
  }
}

/** @param {unknown} value */
function canonical(value) {
  return JSON.stringify(value, (_, item) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

/**
 * @param {unknown} value
 * @param {string} type
 */
function hasType(value, type) {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

/**
 * @param {string} subject
 * @param {number} size
 * @param {number} [least]
 * @param {number} [most]
 */
function rangeFault(subject, size, least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY) {
  if (size < least) return `${subject} is ${size}, below ${least}`;
  if (size > most) return `${subject} is ${size}, above ${most}`;
}

/** @type {Rule} */
function identityRule(schema, value, path) {
  if (schema.type && ![schema.type].flat().some((type) => hasType(value, type))) {
    return `${path} is ${quote(value, 40)}, not of type ${quote(schema.type)}`;
  }
  return firstFault([schema.enum, "const" in schema && [schema.const]], (allowed) => {
    if (!allowed || allowed.map(canonical).includes(canonical(value))) return undefined;
    return `${path} is ${quote(value, 40)}, not one of ${quote(allowed)}`;
  });
}

/** @type {Rule} */
function numberRule(schema, value, path) {
  if (typeof value !== "number") return undefined;
  if (value <= schema.exclusiveMinimum) return `${path} is ${value}, not above ${schema.exclusiveMinimum}`;
  if (value >= schema.exclusiveMaximum) return `${path} is ${value}, not below ${schema.exclusiveMaximum}`;
  const times = value / schema.multipleOf;
  if (Math.abs(times - Math.round(times)) > 1e-9) return `${path} is ${value}, no multiple of ${schema.multipleOf}`;
  return rangeFault(path, value, schema.minimum, schema.maximum);
}

/** @type {Rule} */
function stringRule({ pattern, minLength, maxLength }, value, path) {
  if (typeof value !== "string") return undefined;
  if (pattern && !new RegExp(pattern, "u").test(value)) return `${path} does not match ${quote(pattern)}`;
  if ((minLength ?? maxLength) === undefined) return undefined;
  return rangeFault(`the length of ${path}`, [...value].length, minLength, maxLength);
}

/** @type {Rule} */
function arrayRule(schema, value, path, check) {
  if (!Array.isArray(value)) return undefined;
  if (schema.uniqueItems && new Set(value.map(canonical)).size < value.length) return `${path} repeats an item`;
  const isTuple = Array.isArray(schema.items);
  const [leading = [], rest] = isTuple ? [schema.items, schema.additionalItems] : [schema.prefixItems, schema.items];
  const matches = () => value.filter((item) => !check(schema.contains, item, path)).length;
  return (
    rangeFault(`the length of ${path}`, value.length, schema.minItems, schema.maxItems) ??
    firstFault(value.keys(), (index) => check(leading[index] ?? rest, value[index], `${path}[${index}]`)) ??
    ("contains" in schema
      ? rangeFault(`the count of matches in ${path}`, matches(), schema.minContains ?? 1, schema.maxContains)
      : undefined)
  );
}

/** @type {Rule} */
function objectRule(schema, value, path, check) {
  if (!isObject(value)) return undefined;
  const keys = Object.keys(value);
  const dependents = [schema.dependencies, schema.dependentRequired, schema.dependentSchemas]
    .flatMap((map) => Object.entries(map ?? {}))
    .flatMap(([key, dependent]) => (Object.hasOwn(value, key) ? [dependent] : []));
  const required = [schema.required ?? [], ...dependents.filter(Array.isArray)].flat();
  return (
    firstFault(required, (key) => (Object.hasOwn(value, key) ? undefined : `${path} lacks ${quote(key)}`)) ??
    rangeFault(`the size of ${path}`, keys.length, schema.minProperties, schema.maxProperties) ??
    firstFault(dependents, (dependent) => check(dependent, value, path)) ??
    firstFault(keys, (key) => check(schema.propertyNames, key, `the name of ${path}.${key}`)) ??
    firstFault(keys, (key) => firstFault(schemasOf(schema, key), (each) => check(each, value[key], `${path}.${key}`)))
  );
}

/**
 * @param {Json} schema
 * @param {string} key
 */
function schemasOf({ properties = {}, patternProperties = {}, additionalProperties }, key) {
  const named = Object.keys(patternProperties)
    .filter((pattern) => new RegExp(pattern, "u").test(key))
    .map((pattern) => patternProperties[pattern]);
  if (Object.hasOwn(properties, key)) named.push(properties[key]);
  return named.length ? named : [additionalProperties];
}

/** @type {Rule} */
function combinationRule(schema, value, path, check) {
  /** @param {unknown} option */
  const fits = (option) => !check(option, value, path);
  if (schema.anyOf && !schema.anyOf.some(fits)) return `${path} fits no option of anyOf`;
  if (schema.oneOf && schema.oneOf.filter(fits).length !== 1) return `${path} does not fit exactly one option of oneOf`;
  if ("not" in schema && fits(schema.not)) return `${path} fits a schema that it must not`;
  const branch = "if" in schema ? schema[fits(schema.if) ? "then" : "else"] : undefined;
  return firstFault([...(schema.allOf ?? []), branch], (each) => check(each, value, path));
}

const RULES = [identityRule, numberRule, stringRule, arrayRule, objectRule, combinationRule];
