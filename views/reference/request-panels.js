import { badge, element } from "../common/dom.js";
import { brief } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { readView } from "./blocks.js";
import { ownComparison } from "./comparison.js";
import { schemaForm } from "./form.js";
import { button, muted, row, stack } from "./parts.js";
import { CONTROLS, SIZE_CHANGED, toolControl } from "./requests.js";
import { resultView } from "./result.js";

/** @typedef {import("./main.js").View} View */
/** @typedef {import("./reporter.js").Reporter} Reporter */

let lastProgressToken = 0;

/**
 * @param {View} view
 * @param {Reporter} reporter
 */
export function toolPanel(view, reporter) {
  return controlView(view, reporter, toolControl(view.config.tool));
}

/**
 * @param {View} view
 * @param {Reporter} reporter
 */
export function requestsPanel(view, reporter) {
  const groups = Object.entries(CONTROLS).flatMap(([group, controls]) => [
    element("h3", { class: "muted" }, group),
    ...controls.map((control) => {
      const summary = element("summary", {}, control.title, element("code", { class: "muted" }, control.method));
      return element(
        "details",
        { name: "control", "data-method": control.method },
        summary,
        controlView(view, reporter, control),
      );
    }),
  ]);
  return element("div", { class: "controls" }, groups);
}

/**
 * @param {View} view
 * @param {Reporter} reporter
 * @param {import("./requests.js").Control} control
 */
function controlView(view, reporter, { method, needs, fields = {}, params = (values) => values }) {
  const { host, sizing } = view;
  const outcome = element("div", { class: "reply", role: "status" });
  const form = schemaForm(fields, send);
  const sendButton = button("Send", send, "primary");
  const caveat = muted();

  function send() {
    try {
      const given = params(form.values());
      if (method === SIZE_CHANGED) sizing.pause();
      outcome.replaceChildren(exchange(view, reporter, method, given));
    } catch (error) {
      outcome.replaceChildren(element("p", { class: "bad" }, `Not sent: ${/** @type {Error} */ (error).message}`));
    }
  }

  // A view must not ask for what the host does not offer, so doing it to see the answer is the user's choice.
  function showCaveat() {
    const offered = typeof needs === "function" ? needs(host, form.values()) : !needs || host.declares(needs);
    const missing = `The host does not declare ${typeof needs === "string" ? needs : "this"}.`;
    caveat.textContent = host.greeting ? (offered ? "" : missing) : "No handshake yet.";
    sendButton.textContent = caveat.textContent ? "Send anyway" : "Send";
  }
  host.subscribe(showCaveat);
  form.node.addEventListener("change", showCaveat);

  const resume = method === SIZE_CHANGED && button("Follow the content again", () => sizing.follow());
  return stack(form.node, row(sendButton, resume, caveat), outcome);
}

/**
 * Sends one message, and returns the element that shows what becomes of it.
 * @param {View} view
 * @param {Reporter} reporter
 * @param {string} method
 * @param {any} params
 */
function exchange({ bridge, notices }, reporter, method, params) {
  if (method.includes("notifications/")) {
    bridge.notify(method, params);
    return muted("Sent. A notification gets no reply.");
  }
  const started = performance.now();
  const progressToken = `view-${++lastProgressToken}`;
  const request = bridge.request(method, method === "tools/call" ? { ...params, _meta: { progressToken } } : params);
  const call = method === "tools/call" && reporter.calls.follow(params, request);
  const status = muted("Waiting for the host…");
  const stopListening = bridge.on("notifications/progress", (update) => {
    if (update?.progressToken !== progressToken) return;
    status.textContent = `Progress: ${brief(update.progress)} of ${brief(update.total ?? "?")}`;
  });
  const cancel = () => {
    bridge.notify("notifications/cancelled", { requestId: request.id, reason: "Cancelled in the view" });
    stopListening();
    node.replaceChildren(muted("Cancellation sent. No reply since."));
  };
  const node = stack(row(status, button("Cancel", cancel, "quiet")));
  request.then((reply) => {
    stopListening();
    const { result, error } = reply;
    const failed = error !== undefined;
    const title = [element("h3", {}, "Reply"), muted(`after ${Math.round(performance.now() - started)} ms`)];
    if (method === "tools/call" && !failed) {
      node.replaceChildren(...notices.ofRequested(result), ...resultView(result, bridge, ...title));
    } else if (method === "resources/read") {
      node.replaceChildren(row(...title), readView(reply));
    } else {
      const fault = (failed || result?.isError) && badge(failed ? "error" : "isError", "bad");
      node.replaceChildren(row(...title, fault || null), jsonView(failed ? error : result));
    }
    if (call) node.append(ownComparison(reporter, call));
  });
  return node;
}
