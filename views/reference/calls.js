// Every call that this view has had a part in.
import { compactJson } from "../common/json-text.js";
import { Call } from "./call.js";
import { isEcho } from "./echo.js";

export const INPUT = "ui/notifications/tool-input";
export const RESULT = "ui/notifications/tool-result";

const MOST_CALLS = 50;

export class Calls {
  /** The one that the view was mounted for. */
  first = new Call(0);
  /** @type {Call[]} Those that have ended since, oldest first. */
  later = [];
  dropped = 0;
  /** Called when a later call has ended. */
  onNews = () => {};
  #count = 0;
  /** @type {unknown[]} Later inputs that wait for their results. */
  #inputs = [];

  get all() {
    return [this.first, ...this.later];
  }

  /**
   * Takes a tool-input or a tool-result.
   * @param {import("./message-log.js").Entry} entry
   * @param {boolean} isFirst whether it belongs to the call that the view was mounted for
   */
  deliver({ message: { method, params }, text }, isFirst) {
    if (isEcho(params)) return;
    if (isFirst)
      return method === INPUT ? this.first.takeInput(params?.arguments) : this.first.takeResult(params, text);
    if (method === INPUT) {
      if (this.first.result || this.#count) this.#inputs = [...this.#inputs.slice(-1), params?.arguments];
      return;
    }
    const call = new Call(++this.#count);
    // Nothing in a result says which of several inputs it answers.
    if (this.#inputs.length === 1) call.takeInput(this.#inputs[0]);
    this.#inputs = [];
    call.takeResult(params, text);
    this.#add(call);
  }

  /**
   * Follows a call that a person has just made from the view.
   * @param {any} params
   * @param {Promise<import("./bridge.js").Reply>} reply
   */
  follow(params, reply) {
    const call = new Call(++this.#count, String(params.name));
    call.takeInput(params.arguments);
    reply.then(({ result, error }) => {
      if (error === undefined) call.takeResult(result, compactJson(result));
      call.error = error;
      this.#add(call);
    });
    return call;
  }

  /** @param {Call} call */
  #add(call) {
    // Lets go of the values, which may be large.
    call.outlines();
    this.later.push(call);
    if (this.later.length > MOST_CALLS) {
      const isIntact = (/** @type {Call} */ each) => each.sent?.call && !each.compare("").fields.some(isAltered);
      this.later.splice(Math.max(0, this.later.findIndex(isIntact)), 1);
      this.dropped++;
    }
    this.onNews();
  }
}

/**
 * Whether a field is the protocol's own, which an SDK may take off or put on.
 * @param {import("./outline.js").Difference} field
 */
export const isEnvelope = ({ path }) => /^\/result\/(resultType$|_meta\/io\.modelcontextprotocol~1)/.test(path);

/** @param {import("./outline.js").Difference} field */
export const isAltered = (field) => field.change !== "intact" && !isEnvelope(field);
