// What this page asks of debug-server itself, and not of the MCP server.
import { options } from "./page/options.js";
import { Problem } from "./problem.js";

/** @import { Json } from "./values.js" */

const BASE =
  options.target === null ? "/host/" : options.endpoint.replace(/^.*?(\/[\w-]+\/)mcp\/?$|.*/s, "$1") || "/-/";

/**
 * With this, `preview` runs a server on stdio once for each tab. Unattended pages come one by one, and share one.
 * @type {Record<string, string>}
 */
export const TAB_HEADERS =
  options.isStdio && !options.unattended ? { "debug-server-tab": Math.random().toString(36).slice(2) } : {};

/**
 * Throws a Problem that gives the reason as part of a sentence.
 * @param {string} route
 * @param {Json} [body]
 * @param {RequestInit} [init]
 * @returns {Promise<Json>}
 */
export async function askOwnServer(route, body, init = {}) {
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers: TAB_HEADERS, ...init };
  const response = await fetch(BASE + route, { ...request, mode: "same-origin" }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  init.signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  if (typeof reply?.error === "string") throw new Problem(reply.error);
  throw new Problem(
    response ? `debug-server's address answers HTTP ${response.status}` : "debug-server does not answer",
  );
}
