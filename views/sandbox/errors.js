// A view's errors, and what it writes to the console.
import { brief } from "../common/json-text.js";
import { onCall } from "./watch.js";

/** @import { Watch } from "./watch.js" */

const MOST_CHARACTERS = 2000;
const MOST_MEMBERS = 10;
const MOST_LINES = 5000;
// The MCP SDK catches what a handler such as `ontoolresult` throws, and tells nobody unless `onerror` is set.
const SDK_CATCH = "Uncaught error in notification handler";
// The SDK writes each message to `console.debug` under these words. The Log has them all.
const SDK_TRAFFIC = ["Sending message", "Parsed message"];

/** @param {Watch} watch */
export function watchErrors({ realm, source, report }) {
  realm.addEventListener("error", ({ message, filename, lineno, colno, error }) => {
    if (message === undefined) return;
    // Chromium leaves the text of a DOMException out when a script throws it again.
    const whole = message.trim() === "Uncaught" ? `Uncaught ${describe(error)}` : message;
    report("error", "uncaught", {
      // That the document was written is our doing.
      message: whole.replace("Failed to execute 'write' on 'Document': ", "").slice(0, MOST_CHARACTERS),
      ...source.trace(error?.stack),
      ...source.place(filename, lineno, colno),
    });
  });
  /** @type {(what: string, thrown: any) => void} */
  const reportThrown = (what, thrown) =>
    report("error", what, { message: describe(thrown).slice(0, MOST_CHARACTERS), ...source.trace(thrown?.stack) });
  realm.addEventListener("unhandledrejection", ({ reason }) => reportThrown("rejection", reason));
  // Some releases of the SDK use `catch`, which calls this too.
  // biome-ignore lint/suspicious/noThenProperty: it is a promise's own
  realm.Promise.prototype.then = new Proxy(realm.Promise.prototype.then, {
    apply(native, promise, args) {
      const code = typeof args[1] === "function" ? Function.prototype.toString.call(args[1]) : "";
      if (code.length < MOST_CHARACTERS && code.includes(SDK_CATCH)) {
        Reflect.apply(native, promise, [undefined, (/** @type {unknown} */ thrown) => reportThrown("handler", thrown)]);
      }
      return Reflect.apply(native, promise, args);
    },
  });
  for (const method of ["error", "warn", "assert"]) {
    onCall(source, realm.console, method, (args, _console, caller) => {
      if (method === "assert" && args[0]) return;
      const values = method === "assert" ? ["Assertion failed:", ...args.slice(1)] : args;
      const thrown = values.find(isError);
      const message = formatted(values).slice(0, MOST_CHARACTERS);
      // It has been reported already, with its own line.
      if (message.includes(SDK_CATCH)) return;
      report("console", method === "warn" ? "warn" : "error", {
        message,
        ...(thrown ? source.trace(thrown.stack) : caller()),
      });
    });
  }
}

/**
 * Passes on the view's ordinary logging.
 * @param {Watch} watch
 * @param {(text: string) => void} print
 */
export function watchLogging({ realm, source }, print) {
  let lines = 0;
  for (const method of ["log", "info", "debug", "dir", "table", "trace"]) {
    onCall(source, realm.console, method, (args) => {
      if (method === "debug" && SDK_TRAFFIC.includes(args[0])) return;
      if (++lines <= MOST_LINES) print(brief(formatted(args), MOST_CHARACTERS));
      if (lines === MOST_LINES) print(`This host shows the first ${MOST_LINES} lines that a view logs, and no more.`);
    });
  }
}

/** @param {unknown} value */
function isError(value) {
  return /^\[object (Error|DOMException)\]$/.test(Object.prototype.toString.call(value));
}

/**
 * As a console fills in `%s` and its like.
 * @param {any[]} values
 */
function formatted([first, ...rest]) {
  /** @param {string} mark */
  const fill = (mark) => {
    if (!rest.length) return mark;
    const value = rest.shift();
    return mark === "%c" ? "" : describe(value);
  };
  const start = typeof first === "string" ? first.replace(/%[sdifoOc]/g, fill) : describe(first);
  return [start, ...rest.map((value) => describe(value))].join(" ").trim();
}

/**
 * Calls no getter and no `toJSON` of the view's.
 * @param {any} value
 * @returns {string}
 */
function describe(value, depth = 0) {
  if (isError(value)) return `${value.name}: ${value.message}`;
  if (typeof value === "function") return "[function]";
  if (typeof value !== "object" || value === null) return String(value);
  if (depth > 2) return "…";
  const keys = Object.keys(value);
  const members = keys.slice(0, MOST_MEMBERS).map((key) => {
    const member = describe(Object.getOwnPropertyDescriptor(value, key)?.value, depth + 1);
    return Array.isArray(value) ? member : `${key}: ${member}`;
  });
  if (keys.length > MOST_MEMBERS) members.push("…");
  if (Array.isArray(value)) return `[${members.join(", ")}]`;
  const name = Object.prototype.toString.call(value);
  return members.length || name === "[object Object]" ? `{${members.join(", ")}}` : name;
}
