const OWN_RESULTS = /^(The view's trial call|Logged the view's report|debug-model-only ran)/;

/**
 * Whether a tool-input or tool-result belongs to one of the view's automatic calls. The spec lets a host send those.
 * @param {any} params
 */
export function isEcho(params) {
  const { type, mount } = params?.arguments ?? {};
  const text = params?.content?.[0]?.text;
  const isOwnInput = type === "view-probe" || type === "view-report" || typeof mount === "string";
  return isOwnInput || (typeof text === "string" && OWN_RESULTS.test(text));
}
