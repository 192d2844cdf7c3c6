// Shows the call that the host mounted this view for: its input, and its result or cancellation.
import { badge, byId, element } from "../common/dom.js";
import { brief, count, isObject } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { banner } from "./banners.js";
import { isEcho } from "./echo.js";
import { copyJson, muted, otherFields, row } from "./parts.js";
import { resultView } from "./result.js";
import { markStep } from "./steps.js";

/**
 * @param {import("./main.js").View} view
 * @param {import("./observer.js").Observer} observer
 */
export function showDelivery({ bridge, notices }, observer) {
  const [input, result] = [byId("input"), byId("result")];
  const title = (/** @type {string} */ text) => element("h2", {}, text);
  const repeated = (/** @type {number} */ times) =>
    times > 1 && badge(`delivered ${times} times`, observer.hasCalled ? "" : "warn");
  const seen = { partials: 0, inputs: 0, results: 0 };
  const cancellation = element("div", { id: "cancellation" });
  const notice = element("div", { id: "notice", class: "stack" });
  byId("banners").before(notice, cancellation);
  input.append(row(title("Input"), muted("None has arrived.")));
  result.append(row(title("Result"), muted("None has arrived.")));
  input.hidden = result.hidden = false;

  /** @param {unknown} params */
  function showInput(params) {
    const { arguments: values, ...rest } = isObject(params) ? params : { arguments: undefined, params };
    const partials = seen.partials > 0 && badge(count(seen.partials, "partial input"));
    const heading = row(title("Input"), !seen.inputs && badge("partial", "warn"), partials, repeated(seen.inputs));
    heading.append(
      element(
        "span",
        { class: "push" },
        copyJson(() => values),
      ),
    );
    input.replaceChildren(
      heading,
      values === undefined ? muted("No arguments field.") : jsonView(values),
      otherFields(rest) || "",
    );
  }

  bridge.on("ui/notifications/tool-input-partial", (params) => {
    seen.partials++;
    // A stray partial after the complete input stays in the timeline.
    if (seen.inputs) return;
    markStep("input", "waiting", "partial");
    showInput(params);
  });
  bridge.on("ui/notifications/tool-input", (params) => {
    if (isEcho(params)) return;
    seen.inputs++;
    markStep("input", "done");
    if (!seen.results && !cancellation.firstChild) markStep("result", "waiting", "waiting");
    showInput(params);
  });
  bridge.on("ui/notifications/tool-result", (params) => {
    if (isEcho(params)) return;
    seen.results++;
    markStep("result", "done");
    result.replaceChildren(...resultView(params, bridge, title("Result"), repeated(seen.results)));
    notice.replaceChildren(...notices.ofDelivered(params));
  });
  bridge.on("ui/notifications/tool-cancelled", (params) => {
    if (!seen.results) markStep("result", "failed", "cancelled");
    cancellation.replaceChildren(
      banner("warn", "The host cancelled the call.", brief(params?.reason ?? "It gave no reason.", 2000)),
    );
  });
}
