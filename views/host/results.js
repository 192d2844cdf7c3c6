import { isObject } from "../common/json-text.js";
import { warn } from "./page/notices.js";
import { Problem } from "./problem.js";
import { schemaFault } from "./schema-check.js";
import { hasUnsafeInteger, isBase64, quote } from "./values.js";

/** @import { Json } from "./values.js" */

const ADVICE =
  "A host passes a malformed result to neither the model nor the view. It says why, and sends the view tool-cancelled.";

/**
 * Throws unless `result` is a CallToolResult that keeps the tool's output schema.
 * @param {Json} result
 * @param {Json} tool
 * @param {string} era
 * @param {AbortSignal} [signal]
 */
export async function checkToolResult(result, tool, era, signal) {
  const fault = contentFault(result.content) ?? fieldFault(result, era) ?? (await outputFault(result, tool, signal));
  if (fault) throw new Problem(`The result is malformed: ${fault}.`, ADVICE);
  warnOfSnakeCase(result);
  warnOfRounding(result);
}

/** @param {unknown} content */
export function contentFault(content) {
  if (!Array.isArray(content)) return `content is ${quote(content)}, not an array of blocks`;
  for (const [index, block] of content.entries()) {
    const fault = isObject(block) ? blockFault(block) : ` is ${quote(block)}, not an object`;
    if (fault) return `content[${index}]${fault}`;
  }
}

/** @param {Json} block */
function blockFault(block) {
  return (
    payloadFault(block) ?? objectFault(block, "_meta") ?? objectFault(block, "annotations") ?? priorityFault(block)
  );
}

/** @param {Json} block */
function payloadFault(block) {
  switch (block.type) {
    case "text":
      return stringFault(block, "text");
    case "image":
    case "audio":
      return base64Fault(block, "data") ?? stringFault(block, "mimeType");
    case "resource_link":
      return stringFault(block, "uri") ?? stringFault(block, "name");
    case "resource": {
      const fault = resourceFault(block.resource);
      return fault && `.resource${fault}`;
    }
    default:
      return `.type is ${quote(block.type)}, which is not an MCP content type`;
  }
}

/**
 * What is wrong with a resource's contents, worded to follow its name.
 * @param {unknown} resource
 */
export function resourceFault(resource) {
  if (!isObject(resource)) return ` is ${quote(resource)}, not an object`;
  if (resource.text === undefined && resource.blob === undefined) return " has neither text nor blob";
  const body = resource.text === undefined ? base64Fault(resource, "blob") : stringFault(resource, "text");
  return stringFault(resource, "uri") ?? body;
}

/**
 * @param {Json} owner
 * @param {string} field
 */
function stringFault(owner, field) {
  if (typeof owner[field] !== "string") return `.${field} is ${quote(owner[field])}, not a string`;
}

/**
 * @param {Json} owner
 * @param {string} field
 */
function base64Fault(owner, field) {
  if (!isBase64(owner[field])) return `.${field} is ${quote(owner[field], 40)}, not base64`;
}

/**
 * @param {Json} owner
 * @param {string} field
 */
function objectFault(owner, field) {
  if (owner[field] !== undefined && !isObject(owner[field]))
    return `.${field} is ${quote(owner[field])}, not an object`;
}

/** @param {Json} block */
function priorityFault({ annotations: { priority = 0 } = {} }) {
  if (typeof priority === "number" && priority >= 0 && priority <= 1) return undefined;
  return `.annotations.priority is ${quote(priority)}, not a number from 0 to 1`;
}

/**
 * @param {Json} result
 * @param {string} era
 */
function fieldFault(result, era) {
  if (result.isError !== undefined && typeof result.isError !== "boolean") {
    return `isError is ${quote(result.isError)}, not a boolean`;
  }
  const structured = era === "legacy" ? objectFault(result, "structuredContent") : undefined;
  return (objectFault(result, "_meta") ?? structured)?.slice(1);
}

/**
 * An error result need not keep the output schema.
 * @param {Json} result
 * @param {Json} tool
 * @param {AbortSignal} [signal]
 */
async function outputFault({ isError, structuredContent }, { outputSchema }, signal) {
  if (!outputSchema || isError) return undefined;
  if (structuredContent === undefined) return "the tool declares an outputSchema, but there is no structuredContent";
  const fault = await schemaFault(outputSchema, structuredContent, signal);
  return fault && `structuredContent does not match the tool's outputSchema: ${fault}`;
}

/** @param {Json} result */
function warnOfSnakeCase(result) {
  for (const field of ["structured_content", "is_error"].filter((name) => name in result)) {
    warn(`The result has a field ${field}.`, "MCP's names are camelCase. A host passes this on as an unknown field.");
  }
}

/** @param {Json} result */
function warnOfRounding(result) {
  if (hasUnsafeInteger(result)) {
    warn(
      "The result contains an integer beyond 2^53, which JavaScript may have rounded.",
      "The view gets the rounded number; the log has the digits as they were sent. It is better to send a string.",
    );
  }
}
