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
    const node = /** @type {Element} */ (target);
    if (message) tellHost("script-error", { message });
    else if (node.localName === "script" || node.localName === "link") tellHost("script-error", loadFailure(node));
  };
  inner.addEventListener("error", onError, { capture: true });
  inner.addEventListener("unhandledrejection", ({ reason }) =>
    tellHost("script-error", { message: `Unhandled rejection: ${reason?.message ?? reason}` }),
  );
  inner.addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) =>
    tellHost("csp-violation", { directive: effectiveDirective, blocked: blockedURI }),
  );
}

/** @param {Element} node */
function loadFailure(node) {
  const address = node.getAttribute("src") ?? node.getAttribute("href");
  if (address === null) return { message: "Could not load a module that an inline script imports" };
  const isRelative = URL.canParse(address, node.baseURI) && new URL(address, node.baseURI).origin === location.origin;
  return { message: `Could not load the ${node.localName} ${address}`, isRelative };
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
  if (effectiveDirective === "frame-src") tellHost("navigation", { blocked: blockedURI });
});
tellHost("policy", policy);
tellHost("proxy-ready", {});
