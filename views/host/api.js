// What this page asks of debug-server itself, and not of the MCP server.
import { readConfig } from "../common/dom.js";
import { options } from "./page/options.js";
import { Problem } from "./problem.js";

/** @import { Json } from "./values.js" */

// In a preview, these routes lie beside the relay, behind its secret.
const BASE = options.target === null ? "/host/" : `/${options.endpoint.match(/([\w-]+)\/mcp/)?.[1] ?? "-"}/`;
const { validationBytes } = readConfig();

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
  const json = body && new Blob([JSON.stringify(body)]);
  // A refusal in the middle of an upload can reach the page as a broken connection.
  if (json && json.size > validationBytes) {
    throw new Problem(`the data is over this host's limit of ${validationBytes / 2 ** 20} MiB`);
  }
  const request = { method: body ? "POST" : "GET", body: json, headers: TAB_HEADERS, ...init };
  const response = await fetch(BASE + route, { ...request, mode: "same-origin" }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  init.signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  if (typeof reply?.error === "string") throw new Problem(reply.error);
  throw new Problem(
    response ? `debug-server's address answers HTTP ${response.status}` : "debug-server does not answer",
  );
}
