import { badge, byId, element } from "../../common/dom.js";
import { jsonView, longText } from "../../common/json-view.js";
import { LIMITS } from "../limits.js";
import { asProblem } from "../problem.js";
import { blockList, modelText } from "./blocks.js";
import { banner } from "./notices.js";
import { observed } from "./status.js";
import { argumentTemplate, parseArguments } from "./template.js";

/** @import { Json } from "../values.js" */

const PER_CALL = ["input", "result", "progress", "messages", "model-result", "model-context"];

export function clearPanels() {
  for (const id of PER_CALL) byId(id).replaceChildren();
  Object.assign(observed, { result: null, model: null, scriptErrors: [], cspViolations: [], incidents: [] });
  count("messages");
}

/** @param {string} id */
function count(id) {
  byId(`${id}-count`).textContent = String(byId(id).childElementCount || "");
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
  messages.append(element("div", {}, element("h3", {}, title), body));
  if (messages.childElementCount > LIMITS.messages) messages.firstElementChild?.remove();
  count("messages");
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
    const field = element("textarea", { class: "mono", rows: 2, "aria-label": `Arguments of ${tool.name}` });
    field.value = JSON.stringify(argumentTemplate(tool.inputSchema));
    const output = element("div", { "data-testid": "view-tool-result" });
    const onclick = async () => {
      try {
        output.replaceChildren(resultView(await call(parseArguments(field.value))));
      } catch (thrown) {
        output.replaceChildren(banner("bad", asProblem(thrown).message, ""));
      }
    };
    return element(
      "div",
      { class: "stack", "data-testid": "view-tool", "data-name": tool.name },
      element("h3", { class: "row" }, tool.name, badge(`from the view ${owner}`)),
      typeof tool.description === "string" && element("p", { class: "muted" }, longText(tool.description)),
      field,
      element("div", {}, element("button", { "data-testid": "call-view-tool", onclick }, "Call in the view")),
      output,
    );
  });
  byId("view-tools").replaceChildren(...forms);
  count("view-tools");
}

/** @param {string} name */
export function selectPanel(name) {
  for (const tab of byId("tabs").querySelectorAll("button")) {
    tab.ariaPressed = String(tab.value === name);
    byId(`${tab.value}-panel`).hidden = tab.value !== name;
  }
}
