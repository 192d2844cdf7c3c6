const OWN_RESULTS = /^(The view's trial call|Logged the view's report|debug-model-only ran)/;
const SIDE_RESULTS = /^(Server timestamp: |Logged to )/;

/**
 * Whether a result is that of debug-refresh or debug-log. They link this view too, so a host may mount it for them.
 * @param {any} result
 */
export const isOfSideTool = (result) => SIDE_RESULTS.test(firstText(result));

/** @param {any} result */
const firstText = (result) => (typeof result?.content?.[0]?.text === "string" ? result.content[0].text : "");

/**
 * Whether a tool-input or tool-result belongs to one of the view's automatic calls. The spec lets a host send those.
 * @param {any} params
 */
export function isEcho(params) {
  const { type, mount } = params?.arguments ?? {};
  const isOwnInput = type === "view-probe" || type === "view-report" || typeof mount === "string";
  return isOwnInput || OWN_RESULTS.test(firstText(params));
}
