import { byId, element } from "../../common/dom.js";
import { jsonView, longText } from "../../common/json-view.js";
import { isVisibleTo } from "../client/listing.js";
import { Editor } from "../form/editor.js";
import { argumentTemplate } from "../form/template.js";
import { linkedView } from "../view/resource.js";

/** @import { Json } from "../values.js" */

export const fields = {
  endpoint: /** @type {HTMLInputElement} */ (byId("endpoint")),
  era: /** @type {HTMLSelectElement} */ (byId("era")),
  tool: /** @type {HTMLSelectElement} */ (byId("tool")),
  arguments: new Editor({ label: "Arguments", testid: "arguments" }),
};
byId("editor").replaceWith(fields.arguments.node);

/** @type {Map<string, Json>} */
let listed = new Map();
/** @type {Map<string, string>} what was typed for each tool */
const drafts = new Map();
/** @type {string | null} the tool that was asked for, which a broken build may lack for a while */
let wanted = null;
/** @type {string | null} arguments that came with no tool's name */
let unassigned = null;
let [offeredText, described] = ["", ""];

/**
 * The person stands in for the model, and so is offered only what a model may see.
 * @param {Map<string, Json>} tools
 */
export function offerTools(tools) {
  listed = tools;
  const offered = [...tools.values()].filter((tool) => isVisibleTo(tool, "model"));
  const hidden = [...tools.values()].filter((tool) => !isVisibleTo(tool, "model"));
  const shown = fields.tool.value;
  const labels = offered.map((tool) => [tool.name, tool.name + (linkedView(tool) ? " (view)" : "")]);
  // Each call lists the tools again, which must not close an open menu.
  if (JSON.stringify([labels, hidden]) !== offeredText) {
    offeredText = JSON.stringify([labels, hidden]);
    const choices = labels.map(([value, label]) => element("option", { value }, label));
    fields.tool.replaceChildren(element("optgroup", { label: "Tools that the model sees" }, choices));
    byId("model-tools").replaceChildren(names(offered));
    byId("hidden-tools").replaceChildren(names(hidden));
  }
  const named = (/** @type {string | null} */ name) => offered.find((tool) => tool.name === name);
  const chosen = named(wanted) ?? named(shown) ?? offered.find(linkedView) ?? offered[0];
  if (chosen && unassigned !== null) [wanted, unassigned] = [keepDraft(chosen.name, unassigned), null];
  showTool(chosen?.name ?? "");
}

/**
 * Chooses a tool, now or once it is listed. Without `text` it gets what was last typed for it, or else its template.
 * @param {string | null} name
 * @param {string | null} [text] null for the template
 * @returns {string | null} what was typed for it
 */
export function chooseTool(name, text) {
  wanted = name;
  if (name === null) {
    unassigned = text ?? null;
    fields.tool.value = "";
    drafts.clear();
  } else if (text === null) drafts.delete(name);
  else if (text !== undefined) keepDraft(name, text);
  offerTools(listed);
  return drafts.get(fields.tool.value) ?? null;
}

/** Keeps what the form shows through later listings. */
export function keepForm() {
  wanted = keepDraft(fields.tool.value, fields.arguments.text);
}

/**
 * The tool and the arguments that `chooseTool` was given, also if the model is not offered that tool.
 * @returns {[string, string]}
 */
export function wantedCall() {
  const name = wanted ?? fields.tool.value;
  return [name, drafts.get(name) ?? template(name)];
}

export function inputSchema() {
  return listed.get(fields.tool.value)?.inputSchema ?? {};
}

/**
 * @param {string} name
 * @param {string} text
 */
function keepDraft(name, text) {
  drafts.set(name, text);
  return name;
}

/** @param {string} name */
function template(name) {
  return listed.has(name) ? JSON.stringify(argumentTemplate(listed.get(name)?.inputSchema), null, 2) : "";
}

/** @param {string} name */
function showTool(name) {
  fields.tool.value = name;
  fields.arguments.load(inputSchema(), drafts.get(name) ?? template(name));
  const tool = listed.get(name);
  const text = JSON.stringify(tool);
  if (text === described) return;
  described = text;
  byId("description").replaceChildren(typeof tool?.description === "string" ? longText(tool.description, 240) : "");
  byId("definition").replaceChildren(tool ? jsonView(tool) : "");
}

/** @param {Json[]} tools */
function names(tools) {
  return tools.length ? longText(tools.map((tool) => tool.name).join(", "), 4000) : "";
}
