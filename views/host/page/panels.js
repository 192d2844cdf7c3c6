import { clock } from "../../common/clock.js";
import { badge, byId, element } from "../../common/dom.js";
import { jsonView, longText } from "../../common/json-view.js";
import { Editor } from "../form/editor.js";
import { argumentTemplate } from "../form/template.js";
import { LIMITS } from "../limits.js";
import { asProblem } from "../problem.js";
import { blockList, modelText } from "./blocks.js";
import { clearConsole } from "./console.js";
import { banner } from "./notices.js";
import { observed } from "./status.js";

/** @import { Json } from "../values.js" */

const PER_CALL = ["input", "result", "progress", "messages", "model-result", "model-context", "caption", "view-source"];
let messageCount = 0;
/** @type {Map<string, {name: string, version: string, node: HTMLElement}>} */
let viewToolForms = new Map();

export function clearPanels() {
  for (const id of PER_CALL) byId(id).replaceChildren();
  Object.assign(observed, { result: null, model: null, scriptErrors: [], cspViolations: [], incidents: [] });
  messageCount = 0;
  count("messages");
  clearConsole();
}

/** @param {string} id */
function count(id, total = 0) {
  const kept = byId(id).childElementCount;
  byId(`${id}-count`).textContent = total > kept ? `last ${kept} of ${total}` : String(kept || "");
}

/** @param {string} text says which call the panels are about */
export function showCaption(text) {
  byId("caption").textContent = text;
}

/** @param {Json} params */
export function showInput(params) {
  byId("input").replaceChildren(jsonView(params));
}

/** @param {Json} progress */
export function showProgress({ progress, total, message }) {
  const known = Number.isFinite(progress) && Number.isFinite(total) && total > 0;
  byId("progress").replaceChildren(
    element("progress", known ? { value: progress, max: total } : {}),
    typeof message === "string" ? message.slice(0, 200) : "",
  );
}

/** @param {Json} result */
export function showResult(result) {
  observed.result = result;
  observed.model = modelText(result.content);
  byId("result").replaceChildren(resultView(result));
  byId("model-result").replaceChildren(element("pre", {}, longText(observed.model)));
}

/** @param {Json} result */
function resultView({ content, ...rest }) {
  const error = rest.isError && banner("warn", "The tool reported an error (isError).", "It is still a result.");
  return element("div", { class: "stack" }, error, blockList(content), Object.keys(rest).length > 0 && jsonView(rest));
}

/**
 * @param {string} role
 * @param {Json[]} blocks
 */
export function showMessage(role, blocks) {
  addMessage(`${role} message from the view`, blockList(blocks));
}

/**
 * @param {string} sender
 * @param {Json} params of `notifications/message`
 */
export function showLogMessage(sender, params) {
  addMessage(`log from the ${sender}`, jsonView(params));
}

/**
 * @param {string} title
 * @param {Node} body
 */
function addMessage(title, body) {
  const messages = byId("messages");
  messages.append(
    element("div", {}, element("h3", {}, title, element("span", { class: "muted" }, ` ${clock()}`)), body),
  );
  if (messages.childElementCount > LIMITS.messages) messages.firstElementChild?.remove();
  count("messages", ++messageCount);
}

/**
 * Each update replaces the one before.
 * @param {Json} context
 */
export function showModelContext({ content, structuredContent }) {
  const parts = [content && blockList(content), structuredContent && jsonView(structuredContent)];
  byId("model-context").replaceChildren(...parts.filter(Boolean));
}

/**
 * @param {string} owner
 * @param {{tool: Json, call: (args: Json) => Promise<Json>}[]} tools
 */
export function showViewTools(owner, tools) {
  const forms = tools.map(({ tool, call }) => {
    const version = JSON.stringify([owner, tool]);
    const kept = viewToolForms.get(tool.name);
    if (kept?.version === version) return kept;
    const editor = new Editor({ label: `Arguments of ${tool.name}`, testid: "view-tool-arguments" });
    editor.load(tool.inputSchema, JSON.stringify(argumentTemplate(tool.inputSchema), null, 2));
    const output = element("div", { "data-testid": "view-tool-result" });
    const onclick = async () => {
      try {
        output.replaceChildren(resultView(await call(editor.read())));
      } catch (thrown) {
        output.replaceChildren(banner("bad", asProblem(thrown).message, ""));
      }
    };
    const node = element(
      "div",
      { class: "stack", "data-testid": "view-tool", "data-name": tool.name },
      element("h3", { class: "row" }, tool.name, badge(`from the view ${owner}`)),
      typeof tool.description === "string" && element("p", { class: "muted" }, longText(tool.description)),
      editor.node,
      element("div", {}, element("button", { "data-testid": "call-view-tool", onclick }, "Call in the view")),
      output,
    );
    return { name: tool.name, version, node };
  });
  viewToolForms = new Map(forms.map((form) => [form.name, form]));
  const list = byId("view-tools");
  // A form that is still listed keeps what was typed in it, and the focus.
  for (const node of [...list.children]) if (!forms.some((form) => form.node === node)) node.remove();
  list.append(...forms.map((form) => form.node).filter((node) => !node.isConnected));
  count("view-tools");
}

/** @param {string} wanted */
export function selectPanel(wanted) {
  const tabs = [...byId("tabs").querySelectorAll("button")];
  const name = tabs.some((tab) => tab.value === wanted && !tab.hidden) ? wanted : "result";
  byId("caption").hidden = ["log", "output"].includes(name);
  for (const tab of tabs) {
    tab.ariaPressed = String(tab.value === name);
    byId(`${tab.value}-panel`).hidden = tab.value !== name;
  }
}
