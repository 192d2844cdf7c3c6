import { element, readConfig } from "../common/dom.js";
import { SANDBOX_PREFIX } from "../common/spec.js";
import { watchErrors, watchLogging } from "./errors.js";
import { watchForbidden } from "./forbidden.js";
import { watchLoads } from "./loads.js";
import { numbersEachScript, Source } from "./source.js";
import { reporter } from "./watch.js";

/** @import { Realm } from "./watch.js" */

const VIOLATION_MILLISECONDS = 250;

const { hostOrigin, policy } = readConfig();
const print = (/** @type {string} */ text) => tellHost("console", { text });
const report = reporter((incident) => tellHost("incident", incident), print);

/** @type {Window | null} */
let view = null;
let hasLeft = false;

/**
 * @param {string} name
 * @param {object} params
 */
function tellHost(name, params) {
  parent.postMessage({ jsonrpc: "2.0", method: SANDBOX_PREFIX + name, params }, hostOrigin);
}

/** @param {any} message */
function isReserved(message) {
  return typeof message?.method === "string" && message.method.startsWith(SANDBOX_PREFIX);
}

/**
 * The inner frame inherits this document's origin, its CSP header and the permissions that the host delegated.
 * @param {{html: string, permissions?: Record<string, unknown>}} resource
 */
function load({ html, permissions = {} }) {
  const frame = element("iframe", { title: "The view", sandbox: "allow-scripts allow-same-origin allow-forms" });
  document.body.append(frame);
  const realm = /** @type {Realm} */ (frame.contentWindow);
  const source = new Source(html);
  const written = numbersEachScript(realm) ? source.padded() : html;
  view = realm;
  // Opening a document drops its window's listeners, so ours go on after that, and before any of the view's code.
  const inner = realm.document.open();
  const watch = { realm, source, report };
  watchErrors(watch);
  watchLogging(watch, print);
  watchLoads(watch);
  watchForbidden(watch, permissions);
  frame.addEventListener("load", () => {
    // The policy's report names the address, and may come after the browser's error page has loaded.
    if (!frame.contentDocument) setTimeout(() => reportLeaving("another page"), VIOLATION_MILLISECONDS);
    else if (frame.contentDocument !== inner) reportLeaving(location.href);
  });
  // Called with no code of ours on the stack, so that the view's stacks are all its own.
  queueMicrotask(inner.write.bind(inner, written));
  queueMicrotask(inner.close.bind(inner));
}

/** @param {string} url */
function reportLeaving(url) {
  if (hasLeft) return;
  hasLeft = true;
  const isReload = url.split("#")[0] === location.href;
  report("sandbox", isReload ? "reload" : "navigation", isReload ? {} : { url });
}

/** @param {any} message */
function fromHost(message) {
  if (!isReserved(message)) view?.postMessage(message, location.origin);
  else if (message.method === `${SANDBOX_PREFIX}resource-ready` && !view) load(message.params);
}

/** @param {any} message */
function fromView(message) {
  if (!isReserved(message)) parent.postMessage(message, hostOrigin);
}

window.addEventListener("message", ({ source, origin, data }) => {
  if (source === parent && origin === hostOrigin) fromHost(data);
  else if (view && source === view) fromView(data);
});
// Where the view's frame may go is for this document's policy to say, so that violation is reported here.
window.addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
  if (effectiveDirective === "frame-src") reportLeaving(blockedURI);
});
tellHost("policy", policy);
tellHost("proxy-ready", {});
