// Puts an incident into words, with its fix. The page and `check --browser` both show these.
import { brief } from "../../common/json-text.js";
import { SANDBOX_ORIGIN } from "./frame.js";

/** @import { Explanation, Sighting } from "./trouble.js" */

/** @type {[RegExp, string][]} which list of `_meta.ui.csp` opens which directives */
const LISTS = [
  [/^connect-src/, "connectDomains"],
  [/^(script|style|img|media|font|worker)-src/, "resourceDomains"],
  [/^frame-src/, "frameDomains"],
  [/^base-uri/, "baseUriDomains"],
];
const NO_SERVER =
  "A view is one document with no server behind it, so a relative URL does not resolve. Inline the file, or give a " +
  "full URL and declare its origin in _meta.ui.csp. Module scripts, fonts and fetch() also need CORS from that origin.";
const NO_EVAL =
  "No declaration allows eval() or new Function(). Remove the call, compile templates and schemas when you build, " +
  "or use the library's CSP-safe build.";
/** @type {[RegExp, string][]} what to use in place of a blob: or data: URL, by directive */
const NO_LOCAL_URL = [
  [/^script/, "Put the code in an inline <script>, or serve it from an origin in resourceDomains."],
  [/^worker/, "Run the worker's code on the main thread."],
  [/^(img|media)/, "Use a data: URL."],
  [/^font/, "Serve the font from an origin in resourceDomains."],
  [/^style/, "Put the CSS in a <style> element."],
  [/^connect/, "Decode the data in the script, without fetch()."],
];
const ASK_IN_PAGE = "Show the text or the question in the view's own HTML, such as a <dialog>.";
/** @param {string} name */
const declare = (name) => `Add "${name}": {} to _meta.ui.permissions, and handle a host that still refuses.`;
/** @type {Record<string, [string, string]>} what the view tried, and what to do instead */
const FORBIDDEN = {
  alert: ["called alert(), which a sandbox ignores", ASK_IN_PAGE],
  confirm: ["called confirm(), which a sandbox answers with false", ASK_IN_PAGE],
  prompt: ["called prompt(), which a sandbox answers with null", ASK_IN_PAGE],
  print: ["called print(), which a sandbox ignores", "Offer a file with ui/download-file."],
  popup: ["tried to open a window, which a sandbox blocks", "Send ui/open-link (app.openLink in the SDK)."],
  download: ["tried to start a download, which a sandbox blocks", "Send ui/download-file (app.downloadFile)."],
  fullscreen: ["called requestFullscreen(), which a sandbox refuses", "Send ui/request-display-mode."],
  "clipboard-write": ["wrote to the clipboard without the permission", declare("clipboardWrite")],
  "clipboard-read": ["read the clipboard, which no permission allows", "Listen for the paste event."],
  camera: ["asked for the camera without the permission", declare("camera")],
  microphone: ["asked for the microphone without the permission", declare("microphone")],
  geolocation: ["asked for the location without the permission", declare("geolocation")],
  navigation: ["tried to navigate to", "Leaving its document ends a view. For a link, send ui/open-link."],
  reload: ["reloaded itself, which ends a view", "Reset the state in the script: a host sends the HTML only once."],
  storage: [
    "uses browser storage, which some hosts refuse, clear or share with other views",
    "Put each use in try/catch, and store lasting data on the server.",
  ],
};
/** @type {[RegExp, string][]} fixes for errors whose text gives the cause away */
const KNOWN_ERRORS = [
  [/unsafe-eval|EvalError|blocked by CSP/, NO_EVAL],
  [/registered after connect/, "Set ontoolinput and ontoolresult before connect(). With useApp, use onAppCreated."],
  [/called before connect|Not connected/, "Wait for connect() to finish before the first request to the host."],
  [/\bprocess is not defined/, "Have the bundler replace process.env.NODE_ENV (`define` in Vite and esbuild)."],
  [/\b(require|exports|module) is not defined/, "Bundle the view for browsers, as an ES module or an IIFE."],
  [/\b(global|Buffer|__dirname) is not defined/, "Only Node has that name. Use the browser's API, or a polyfill."],
  [/outside a module|token 'export'|only valid in .*modules|top level of a module/, 'Give the script type="module".'],
  [/resolve module specifier|bare specifier/, "Bundle the view, or add an import map and declare its origins."],
  [/Unexpected token '<'/, "The script contains JSX or HTML. Serve the built file, and check the script's URL."],
  [
    /Unexpected end of input|Invalid or unexpected token/,
    "If the code contains a closing script tag, escape its slash.",
  ],
  [/can't detect preamble/, "Add Vite's React Refresh preamble to the HTML, or serve the built view."],
  [/React error #299|Target container is not/, "Give createRoot() the id of an element that the HTML has."],
  [/cross-origin (frame|object)/, "Read what the view needs from the host context and the tool's result."],
  [/of null|null is not|is null/, "Check that the element or value exists when this line runs, and its id or name."],
  [
    /of undefined|undefined is not|is undefined|is not iterable/,
    "Read the fields that the result really has (structuredContent, content), and handle a missing one.",
  ],
  [/is not defined/, "Define or import that name, or load the script that defines it first."],
];

/**
 * @param {Sighting} seen
 * @returns {Explanation}
 */
export function explain(seen) {
  if (seen.kind === "csp") return explainViolation(seen);
  if (seen.kind === "load") return explainLoad(seen);
  if (seen.kind === "sandbox") return explainForbidden(seen);
  return explainError(seen);
}

/** @param {Sighting} seen */
function place({ file, line, column }) {
  return line ? ` (${file ? `${brief(file)}, ` : ""}line ${line}:${column})` : "";
}

/**
 * @template T
 * @param {[RegExp, T][]} table
 * @param {string} text
 */
function lookUp(table, text) {
  return table.find(([pattern]) => pattern.test(text))?.[1];
}

/** @param {string} url */
function originOf(url) {
  return /^(https?|wss?):/.test(url) && URL.canParse(url) ? new URL(url).origin : "";
}

/**
 * A relative URL as the author wrote it, more or less.
 * @param {string} url
 */
function shownUrl(url) {
  return brief(originOf(url) === SANDBOX_ORIGIN ? new URL(url).pathname : url);
}

/** @type {(seen: Sighting) => Explanation} */
function explainError(seen) {
  const opening = {
    warn: "The view logged a warning",
    error: "The view logged an error",
    rejection: "An unhandled rejection in the view",
    handler: "An error in the view's handler, which the SDK hides",
  }[seen.what];
  const usual = seen.line ? "Change the code at that line so that it handles this case." : "";
  // This one says only that a layout took two frames.
  const isHarmless = seen.message.includes("ResizeObserver loop");
  return {
    level: isHarmless ? "info" : seen.what === "warn" ? "warning" : "error",
    summary: `${opening ?? "An error in the view"}: ${brief(seen.message.replace(/\s+/g, " ").trim(), 500)}${place(seen)}`,
    advice: lookUp(KNOWN_ERRORS, seen.message) ?? (seen.what === "warn" ? "" : usual),
  };
}

/** @type {(seen: Sighting) => Explanation} */
function explainLoad(seen) {
  const { what, url, status } = seen;
  const level = what === "script" ? "error" : "warning";
  if (!url) return { level, summary: "Could not load a module that an inline script imports.", advice: "" };
  const thing = { link: "stylesheet", img: "image", fetch: "data at" }[what] ?? what;
  const check = status
    ? "Fix the URL, or make the server answer it."
    : "Check that the origin is declared, that the URL answers, and that it sends CORS headers for modules and data.";
  return {
    level,
    summary: `Could not load the ${thing} ${shownUrl(url)}${status ? `: HTTP ${status}` : ""}${place(seen)}.`,
    advice: originOf(url) === SANDBOX_ORIGIN ? NO_SERVER : originOf(url) ? check : "",
  };
}

/** @type {(seen: Sighting) => Explanation} */
function explainViolation(seen) {
  const { what: directive, url, message: sample } = seen;
  const origin = originOf(url);
  /** @type {(thing: string, advice: string, level?: Explanation["level"]) => Explanation} */
  const blocked = (thing, advice, level = "warning") => ({
    level,
    summary: `The view's CSP (${directive}) blocked ${thing}${place(seen)}.`,
    advice,
  });
  // Libraries such as zod compile an empty function to learn whether they may, and do well without.
  if (url === "eval" && /^(\(?function anonymous\(\s*\) \{|\)? ?\{)?\s*(return this;?)?\s*\}?\)?$/.test(sample)) {
    return blocked("a library's test for eval", "", "info");
  }
  if (url === "eval") return blocked("eval", NO_EVAL);
  if (url === "wasm-eval") return blocked("WebAssembly", "No declaration allows it. Use a JavaScript build.");
  if (directive === "form-action") {
    return blocked("a form's submission", "Call preventDefault() on submit, and send the data with a tool call.");
  }
  if (origin === SANDBOX_ORIGIN) return blocked(`the relative URL ${shownUrl(url)}`, NO_SERVER);
  const list = lookUp(LISTS, directive);
  if (origin && list) return blocked(brief(url), `Add "${origin}" to _meta.ui.csp.${list} of the resource's contents.`);
  const isLocal = /^(blob|data)/.test(url);
  const instead = (isLocal && lookUp(NO_LOCAL_URL, directive)) || "Do not use it.";
  return blocked(isLocal ? `${url.slice(0, 4)}: URLs` : brief(url), `No declaration allows that. ${instead}`);
}

/** @type {(seen: Sighting) => Explanation} */
function explainForbidden(seen) {
  const [tried, advice] = Object.hasOwn(FORBIDDEN, seen.what) ? FORBIDDEN[seen.what] : ["tried something", ""];
  const detail = seen.what === "storage" ? seen.message : shownUrl(seen.url);
  const joint = seen.what === "navigation" ? " " : ": ";
  return {
    level: seen.what === "storage" ? "info" : "warning",
    summary: `The view ${tried}${detail && joint + detail}${place(seen)}.`,
    advice,
  };
}
