import { element, readConfig } from "../common/dom.js";
import { SANDBOX_PREFIX } from "../common/spec.js";

const { hostOrigin, policy } = readConfig();

/** @type {Window | null} */
let view = null;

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
 * @param {{html: string}} resource
 */
function load({ html }) {
  const frame = element("iframe", { title: "The view", sandbox: "allow-scripts allow-same-origin allow-forms" });
  document.body.append(frame);
  view = /** @type {Window} */ (frame.contentWindow);
  // Opening a document drops its window's listeners, so ours go on after that, and before any of the view's code.
  view.document.open();
  watchForTrouble(view);
  view.document.write(html);
  view.document.close();
}

/** @param {Window} inner */
function watchForTrouble(inner) {
  /** @param {ErrorEvent} event */
  const onError = ({ message, target }) => {
    const { localName, src, href } = /** @type {any} */ (target);
    if (message) tellHost("script-error", { message });
    else if (localName === "script" || localName === "link") {
      tellHost("script-error", { message: `Could not load the ${localName} ${src ?? href}` });
    }
  };
  inner.addEventListener("error", onError, { capture: true });
  inner.addEventListener("unhandledrejection", ({ reason }) =>
    tellHost("script-error", { message: `Unhandled rejection: ${reason?.message ?? reason}` }),
  );
  inner.addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) =>
    tellHost("csp-violation", { directive: effectiveDirective, blocked: blockedURI }),
  );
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
tellHost("policy", policy);
tellHost("proxy-ready", {});
