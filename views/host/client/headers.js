import { isObject } from "../../common/json-text.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */

const ANNOTATION = "x-mcp-header";
const TOKEN = /^[!#$%&'*+\-.^_`|~0-9A-Za-z]+$/;
const MIRRORED_TYPES = ["string", "integer", "boolean"];
const DATA_KEYWORDS = ["const", "default", "enum", "examples"];
const SCHEMA_MAPS = ["$defs", "definitions", "patternProperties", "dependentSchemas"];

/**
 * The headers that mirror a modern request's body.
 * @param {string} method
 * @param {Json} params
 * @returns {Record<string, string>}
 */
export function routingHeaders(method, params) {
  const name = { "tools/call": params.name, "prompts/get": params.name, "resources/read": params.uri }[method];
  return { "Mcp-Method": method, ...(typeof name === "string" && { "Mcp-Name": encodeHeaderValue(name) }) };
}

/**
 * The `Mcp-Param-*` headers that a tool's input schema asks for.
 * @param {Json} tool
 * @param {Json} args
 */
export function parameterHeaders(tool, args) {
  /** @type {Record<string, string>} */
  const headers = {};
  for (const { name, path } of annotations(tool.inputSchema, [])) {
    const value = path?.reduce((/** @type {any} */ parent, key) => parent?.[key], args);
    if (["string", "number", "boolean"].includes(typeof value)) {
      headers[`Mcp-Param-${name}`] = encodeHeaderValue(String(value));
    }
  }
  return headers;
}

/**
 * Why a tool's `x-mcp-header` annotations are invalid, if they are.
 * @param {Json} tool
 */
export function headerAnnotationFault(tool) {
  const seen = new Set();
  for (const { name, path, type } of annotations(tool.inputSchema, [])) {
    const subject = `its ${ANNOTATION} ${quote(name)}`;
    if (typeof name !== "string" || !TOKEN.test(name)) return `${subject} is not a legal header name`;
    if (!path?.length) return `${subject} is not on a property reached only through "properties"`;
    const types = [type].flat().filter((each) => each !== "null");
    if (!types.length || !types.every((each) => MIRRORED_TYPES.includes(each))) {
      return `${subject} is on a property whose type is ${quote(type)}`;
    }
    if (seen.has(name.toLowerCase())) return `${subject} is used twice`;
    seen.add(name.toLowerCase());
  }
}

/**
 * @param {unknown} schema
 * @param {string[] | undefined} path the chain of property names, or undefined once the walk has left it
 * @returns {Generator<{name: any, type: any, path: string[] | undefined}>}
 */
function* annotations(schema, path) {
  if (Array.isArray(schema)) for (const item of schema) yield* annotations(item, undefined);
  if (!isObject(schema)) return;
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === ANNOTATION) yield { name: value, type: schema.type, path };
    else if (keyword === "properties" && isObject(value)) {
      for (const [key, property] of Object.entries(value)) yield* annotations(property, path && [...path, key]);
    } else if (SCHEMA_MAPS.includes(keyword) && isObject(value)) yield* annotations(Object.values(value), undefined);
    else if (!DATA_KEYWORDS.includes(keyword)) yield* annotations(value, undefined);
  }
}

/** @param {string} value */
export function encodeHeaderValue(value) {
  const looksEncoded = value.startsWith("=?base64?") && value.endsWith("?=");
  if (/^[ -~]*$/.test(value) && value === value.trim() && !looksEncoded) return value;
  const binary = Array.from(new TextEncoder().encode(value), (byte) => String.fromCharCode(byte)).join("");
  return `=?base64?${btoa(binary)}?=`;
}
