import { isObject } from "../../common/json-text.js";
import { LIMITS } from "../limits.js";
import { Problem, RemoteError } from "../problem.js";
import { descendants, quote } from "../values.js";

/** @import { Json } from "../values.js" */

const ADVICE =
  "A host fails the request at once with the reason. It neither guesses at the meaning nor waits for more.";

/**
 * One JSON-RPC message from the server.
 * @param {string} text
 * @returns {Json}
 */
export function parseMessage(text) {
  let message;
  try {
    message = JSON.parse(text);
  } catch {
    throw new Problem(`The server sent text that is not valid JSON: ${quote(text.slice(0, 200))}`, ADVICE);
  }
  const fault = nestingFault(message) ?? envelopeFault(message);
  if (fault) throw new Problem(`The server sent a message that this host cannot accept: ${fault}.`, ADVICE);
  return message;
}

/** @param {unknown} message */
function nestingFault(message) {
  for (const [, depth] of descendants(message)) {
    if (depth > LIMITS.nesting) return `it nests deeper than this host's limit of ${LIMITS.nesting} levels`;
  }
}

/**
 * What keeps `message` from being a JSON-RPC message as MCP uses them, if anything.
 * @param {unknown} message
 */
export function envelopeFault(message) {
  if (Array.isArray(message)) return "it is a batch (an array), where one JSON-RPC message belongs";
  if (!isObject(message)) return `it is ${quote(message)}, not a JSON-RPC object`;
  if (message.jsonrpc !== "2.0") return `its "jsonrpc" is ${quote(message.jsonrpc)}, not "2.0"`;
  return message.method === undefined ? replyFault(message) : requestFault(message);
}

/** @param {Json} message */
function requestFault({ method, params, id }) {
  if (typeof method !== "string") return `its "method" is ${quote(method)}, not a string`;
  if (params !== undefined && !isObject(params)) return `its "params" is ${quote(params)}, not an object`;
  if (id !== undefined && typeof id !== "string" && !Number.isInteger(id)) {
    return `its "id" is ${quote(id)}, not a string or an integer`;
  }
}

/** @param {Json} message */
function replyFault({ result, error }) {
  if (result !== undefined && error !== undefined) return 'it has both "result" and "error"';
  if (error === undefined) return isObject(result) ? undefined : `its "result" is ${quote(result)}, not an object`;
  if (!Number.isInteger(error?.code) || typeof error.message !== "string") {
    return `its "error" is ${quote(error)}, which lacks an integer code or a message`;
  }
}

/**
 * The result in the reply to request `id`. An error may lack the id, since the server may have failed to read it.
 * @param {Json} reply
 * @param {number} id
 * @returns {Json}
 */
export function resultOf(reply, id) {
  if (!answers(reply, id)) throw wrongId(reply, id);
  if (reply.error) throw new RemoteError("The server", reply.error);
  return reply.result;
}

/**
 * @param {Json} message
 * @param {number} id
 */
export function answers(message, id) {
  return message.method === undefined && (message.id === id || (message.error && (message.id ?? null) === null));
}

/**
 * @param {Json} reply
 * @param {number} id
 */
export function wrongId(reply, id) {
  const sent = reply.method ? `a ${quote(reply.method)} message` : `a reply whose id is ${quote(reply.id)}`;
  return new Problem(
    `The server sent ${sent}, and no reply to request ${id}.`,
    "A host matches replies by id, type included, and fails the request when its response ends without one.",
  );
}
