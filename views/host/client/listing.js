import { isObject } from "../../common/json-text.js";
import { LIMITS } from "../limits.js";
import { warn } from "../page/notices.js";
import { Problem } from "../problem.js";
import { quote } from "../values.js";
import { headerAnnotationFault } from "./headers.js";

/** @import { Json } from "../values.js" */

/**
 * Every page of a list. A cursor is opaque: even an empty one leads on.
 * @param {string} field such as `tools`
 * @param {(params: Json) => Promise<Json>} fetchPage
 * @returns {Promise<Json[]>}
 */
export async function allPages(field, fetchPage) {
  const pages = [];
  const cursors = new Set();
  for (let params = {}; ; ) {
    const { [field]: items, nextCursor: cursor } = await fetchPage(params);
    if (!Array.isArray(items)) {
      throw new Problem(`In the list, "${field}" is ${quote(items)}, not an array.`, "A host cannot use such a list.");
    }
    if (!cursors.has(cursor) || JSON.stringify(items) !== JSON.stringify(pages.at(-1))) pages.push(items);
    if (typeof cursor !== "string") break;
    if (cursors.has(cursor) || pages.length === LIMITS.pages) {
      const cause = cursors.has(cursor) ? `repeats the cursor ${quote(cursor)}` : `has over ${LIMITS.pages} pages`;
      warn(`The list of ${field} ${cause}.`, "A host stops there and keeps what it has, so that it cannot loop.");
      break;
    }
    cursors.add(cursor);
    params = { cursor };
  }
  return pages.flat();
}

/**
 * The well-formed tools by name. A bad definition costs that one tool, never the others.
 * @param {Json[]} listed
 * @param {boolean} mirrorsHeaders
 */
export function usableTools(listed, mirrorsHeaders) {
  /** @type {Map<string, Json>} */
  const tools = new Map();
  for (const tool of listed) {
    const fault = definitionFault(tool) ?? (mirrorsHeaders ? headerAnnotationFault(tool) : undefined);
    if (fault) warn(`The tool ${quote(tool?.name)} is left out: ${fault}.`, "A host drops it and keeps the others.");
    else if (!tools.has(tool.name)) tools.set(tool.name, tool);
    else warn(`The tool ${quote(tool.name)} is listed more than once.`, "This host keeps the first definition.");
  }
  return tools;
}

/** @param {unknown} tool */
function definitionFault(tool) {
  if (!isObject(tool) || typeof tool.name !== "string") return "it has no name";
  if (!isObject(tool.inputSchema)) return `its inputSchema is ${quote(tool.inputSchema)}`;
  if (tool.inputSchema.type !== "object")
    return `its inputSchema's type is ${quote(tool.inputSchema.type)}, not "object"`;
}

/**
 * @param {Json} tool
 * @param {"model" | "app"} audience
 */
export function isVisibleTo(tool, audience) {
  const visibility = tool._meta?.ui?.visibility ?? ["model", "app"];
  return Array.isArray(visibility) && visibility.includes(audience);
}
