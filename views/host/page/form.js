import { byId, element } from "../../common/dom.js";
import { jsonView, longText } from "../../common/json-view.js";
import { isVisibleTo } from "../client/listing.js";
import { linkedView } from "../view/resource.js";
import { argumentTemplate } from "./template.js";

/** @import { Json } from "../values.js" */

export const fields = {
  endpoint: /** @type {HTMLInputElement} */ (byId("endpoint")),
  era: /** @type {HTMLSelectElement} */ (byId("era")),
  tool: /** @type {HTMLSelectElement} */ (byId("tool")),
  arguments: /** @type {HTMLTextAreaElement} */ (byId("arguments")),
};

let described = "";

/**
 * The person stands in for the model, and so is offered only what a model may see.
 * @param {Map<string, Json>} tools
 */
function toolsForModel(tools) {
  return [...tools.values()].filter((tool) => isVisibleTo(tool, "model"));
}

/**
 * Keeps the chosen tool if it is still there, and otherwise chooses the first one with a view.
 * @param {Map<string, Json>} tools
 */
export function offerTools(tools) {
  const offered = toolsForModel(tools);
  const kept = offered.find((tool) => tool.name === fields.tool.value);
  const option = (/** @type {Json} */ tool) =>
    element("option", { value: tool.name }, tool.name, linkedView(tool) ? " (view)" : "");
  fields.tool.replaceChildren(element("optgroup", { label: "Tools that the model sees" }, offered.map(option)));
  const chosen = kept ?? offered.find(linkedView) ?? offered[0];
  fields.tool.value = chosen?.name ?? "";
  if (kept) describeTool(kept);
  else startArguments(chosen);
  const hidden = [...tools.values()].filter((tool) => !isVisibleTo(tool, "model"));
  byId("model-tools").replaceChildren(names(offered));
  byId("hidden-tools").replaceChildren(names(hidden));
}

/** @param {Json[]} tools */
function names(tools) {
  return tools.length ? longText(tools.map((tool) => tool.name).join(", "), 4000) : "";
}

/** @param {Json | undefined} tool */
export function startArguments(tool) {
  fields.arguments.value = tool ? JSON.stringify(argumentTemplate(tool.inputSchema), null, 2) : "";
  describeTool(tool);
}

/** @param {Json | undefined} tool */
function describeTool(tool) {
  // Each call may list the tools again, which must not fold up a definition that is being read.
  const text = JSON.stringify(tool);
  if (text === described) return;
  described = text;
  byId("description").replaceChildren(typeof tool?.description === "string" ? longText(tool.description, 240) : "");
  byId("definition").replaceChildren(tool ? jsonView(tool) : "");
}
