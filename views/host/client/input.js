import { isObject } from "../../common/json-text.js";
import { INVALID_PARAMS, METHOD_NOT_FOUND } from "../../common/spec.js";
import { argumentTemplate } from "../form/template.js";
import { ask } from "../page/ask.js";
import { Problem, Refusal } from "../problem.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */

/**
 * Answers what a server asks for, as a request of its own (legacy) or inside `input_required` (modern).
 * @param {Json} request
 * @param {string} asker the server's name
 * @param {AbortSignal} signal
 * @returns {Promise<Json>}
 */
export async function answerServer(request, asker, signal) {
  if (request?.method === "ping") return {};
  const isElicitation = request?.method === "elicitation/create";
  const mode = request?.params?.mode ?? "form";
  if (isElicitation && mode === "form") return elicit(request.params ?? {}, asker, signal);
  const wanted = isElicitation ? `elicitation in the mode ${quote(mode)}` : quote(request?.method);
  throw new Refusal(
    isElicitation ? INVALID_PARAMS : METHOD_NOT_FOUND,
    `The server asked for ${wanted}, but this host advertises only form elicitation.`,
    "A server must not ask for what the client did not advertise. A host declines at once.",
  );
}

/**
 * @param {Json} params
 * @param {string} asker
 * @param {AbortSignal} signal
 */
async function elicit({ message, requestedSchema }, asker, signal) {
  requireFlatForm(requestedSchema);
  // Only the server's defaults: a blank that the person never touched is no answer.
  const form = { schema: requestedSchema, start: argumentTemplate({ ...requestedSchema, required: [] }) };
  return ask({ title: `${asker} asks`, detail: String(message), accept: "Send", form }, signal);
}

/** @param {any} schema */
function requireFlatForm(schema) {
  const isNested = (/** @type {any} */ field) => field?.type === "object" || field?.items?.type === "object";
  if (isObject(schema?.properties) && !Object.values(schema.properties).some(isNested)) return;
  throw new Refusal(
    INVALID_PARAMS,
    "The server's form is not a flat object of strings, numbers, booleans and choices.",
    "Elicitation allows nothing else, so a host declines at once.",
  );
}

/**
 * What to add to a request's params in order to retry it after `input_required`.
 * @param {Json} result
 * @param {string} asker
 * @param {AbortSignal} signal
 */
export async function gatherInput({ inputRequests, requestState }, asker, signal) {
  if (!isObject(inputRequests) && typeof requestState !== "string") {
    throw new Problem(
      "The input_required result has neither inputRequests nor requestState.",
      "A host fails the request, since a retry would be the same request again.",
    );
  }
  const responses = [];
  for (const [key, request] of Object.entries(inputRequests ?? {})) {
    responses.push([key, await answerServer(request, asker, signal)]);
  }
  return { inputResponses: inputRequests ? Object.fromEntries(responses) : undefined, requestState };
}
