// What every watcher needs: a way to report, and a way to see a call without changing what it does.

/** @import { Source } from "./source.js" */
/** @typedef {Window & typeof globalThis} Realm */
/** @typedef {(kind: string, what: string, details?: object) => void} Report */
/** @typedef {{realm: Realm, source: Source, report: Report}} Watch */
/** @typedef {(args: any[], self: any, caller: () => object) => void} Listener `caller` gives the place and stack */

const MOST_INCIDENTS = 100;
const MOST_OF_ONE_SORT = 20;

/**
 * Sends each distinct incident once. A flood of one sort leaves room for the others.
 * @param {(incident: object) => void} send
 * @param {(text: string) => void} print is told when a limit is reached
 * @returns {Report}
 */
export function reporter(send, print) {
  const sent = new Set();
  /** @type {Map<string, number>} */
  const counts = new Map();
  return (kind, what, details) => {
    const incident = { kind, what, ...details };
    const key = JSON.stringify({ ...incident, stack: "" });
    const count = counts.get(kind + what) ?? 0;
    if (sent.has(key) || sent.size >= MOST_INCIDENTS || count >= MOST_OF_ONE_SORT) return;
    sent.add(key);
    counts.set(kind + what, count + 1);
    send(incident);
    if (sent.size === MOST_INCIDENTS) print(`This host shows ${MOST_INCIDENTS} problems of a view, and no more.`);
    else if (count + 1 === MOST_OF_ONE_SORT) print(`This host shows ${MOST_OF_ONE_SORT} of this sort, and no more.`);
  };
}

/**
 * Has `listener` told of each call of a method, or each read of an accessor. A proxy still looks native.
 * @param {Source} source
 * @param {any} owner
 * @param {string} name
 * @param {Listener} listener
 */
export function onCall(source, owner, name, listener) {
  const descriptor = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (!descriptor) return;
  const part = descriptor.get ? "get" : "value";
  descriptor[part] = new Proxy(descriptor[part], {
    apply(native, self, args) {
      const { stack } = new Error();
      try {
        listener(args, self, () => source.trace(stack, 1));
      } catch {
        // A value that cannot be described is no reason to fail the view's call.
      }
      return Reflect.apply(native, self, args);
    },
  });
  Object.defineProperty(owner, name, descriptor);
}
