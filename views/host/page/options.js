import { readConfig } from "../../common/dom.js";
import { LIMITS } from "../limits.js";
import { Problem } from "../problem.js";
import { quote } from "../values.js";

const query = new URLSearchParams(location.search);
const config = readConfig();
const timeout = Number(query.get("timeout"));

/** @param {string} name */
function isOn(name) {
  return ["1", "true"].includes(query.get(name)?.toLowerCase() ?? "");
}

/** What the page's address asks for. */
export const options = {
  endpoint: query.get("endpoint") || "/mcp",
  era: query.get("era")?.toLowerCase() || "modern",
  view: query.get("view"),
  call: isOn("call"),
  unattended: isOn("unattended"),
  /** Ignores the preferredDisplayMode of a view, as any host may. */
  startsInline: isOn("inline"),
  seconds: timeout > 0 ? Math.min(timeout, LIMITS.longestRequestSeconds) : LIMITS.requestSeconds,
  /** Whether a person waits for the connection, and has not asked for more time. */
  failsFast: !(timeout > 0 || isOn("unattended")),
  /** Another site's link led here, so nothing is called or mounted without a click. */
  needsClick: (!config.trustedLink && (isOn("call") || query.has("view"))) || Boolean(history.state?.needsClick),
  /** @type {string | null} the server behind the relay, in `debug-server preview` */
  target: config.target,
  isStdio: Boolean(config.isStdio),
};

/**
 * Only an MCP path of this origin will do, so that no link can aim this page's POSTs at anything else.
 * @param {string} typed
 */
export function endpointPath(typed) {
  const url = URL.canParse(typed, location.origin) ? new URL(typed, location.origin) : undefined;
  if (url?.origin === location.origin && /^(?!\/\/|\/api\/).*\/mcp\/?$/.test(url.pathname)) return url.pathname;
  throw new Problem(
    `${quote(typed)} is not an MCP endpoint of this server.`,
    "Give a path that ends in /mcp, such as /variant/view-blob/mcp. For another server, run `debug-server preview URL`.",
  );
}
