import { INTERNAL_ERROR } from "../common/spec.js";

/** Something that went wrong, in plain words, with what a correct host does about it. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {string} [advice]
   */
  constructor(message, advice = "") {
    super(message);
    this.advice = advice;
  }
}

/** A JSON-RPC error that the other side sent. */
export class RemoteError extends Problem {
  /**
   * @param {string} sender
   * @param {{code: number, message: string, data?: any}} error
   */
  constructor(sender, error) {
    super(
      `${sender} answered with error ${error.code}: ${error.message.slice(0, 2000)}`,
      "A JSON-RPC error is not a result. A host shows it, and ends a waiting view's loading state with tool-cancelled.",
    );
    this.error = error;
  }
}

/** A request that this host turns down with a JSON-RPC error. */
export class Refusal extends Problem {
  /**
   * @param {number} code
   * @param {string} message
   * @param {string} [advice]
   */
  constructor(code, message, advice) {
    super(message, advice);
    this.code = code;
  }
}

export class Cancelled extends Problem {}

export class TimedOut extends Problem {}

/** No response at all: the server is down, or cannot be reached. */
export class Unreachable extends Problem {}

/** @param {unknown} thrown */
export function asProblem(thrown) {
  if (thrown instanceof Problem) return thrown;
  return new Problem(`The reference host itself failed: ${thrown}`, "This is a bug in debug-server.");
}

/**
 * The `error` member that reports `thrown`. The server's own errors pass through unchanged.
 * @param {unknown} thrown
 */
export function asRpcError(thrown) {
  if (thrown instanceof RemoteError) return thrown.error;
  return { code: thrown instanceof Refusal ? thrown.code : INTERNAL_ERROR, message: asProblem(thrown).message };
}
