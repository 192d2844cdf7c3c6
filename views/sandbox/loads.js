// What a view asked for and did not get.
import { onCall } from "./watch.js";

/** @import { Watch } from "./watch.js" */

const MOST_CALLERS = 50;

/** @param {Watch} watch */
export function watchLoads({ realm, source, report }) {
  /** @type {(what: string, url: unknown, details?: object) => void} */
  const failed = (what, url, details) => report("load", what, { url: String(url).slice(0, 2000), ...details });

  // A browser takes the proxies below for the code that asked, so their latest callers are kept, by address.
  /** @type {[string, unknown][]} */
  const callers = [];
  /** @type {(address: unknown, stack: unknown) => string} */
  const asked = (address, stack) => {
    const url = absolute(String(address), realm.document);
    callers.unshift([url, stack]);
    callers.splice(MOST_CALLERS);
    return url;
  };

  realm.addEventListener("securitypolicyviolation", (event) => {
    const { effectiveDirective, blockedURI, sample, sourceFile, lineNumber, columnNumber } = event;
    const place = /^(connect|worker)-src/.test(effectiveDirective)
      ? source.trace(callers.find(([url]) => url.startsWith(blockedURI))?.[1], 1)
      : lineNumber && source.place(sourceFile, lineNumber, columnNumber);
    report("csp", effectiveDirective, { url: blockedURI, message: sample, ...place });
  });

  /** @param {Event} event */
  const onElementError = ({ target }) => {
    if (!(target instanceof realm.Element)) return;
    const address = target.getAttribute("src") ?? target.getAttribute("href");
    // An inline module has no address: it fails when something that it imports does.
    if (address || target.localName === "script") failed(target.localName, address ? absolute(address, target) : "");
  };
  // On the document, since an element's error is no concern of the window's other listeners.
  realm.document.addEventListener("error", onElementError, { capture: true });

  realm.fetch = new Proxy(realm.fetch, {
    apply(native, self, args) {
      const { stack } = new Error();
      const url = asked(args[0]?.url ?? args[0], stack);
      return Reflect.apply(native, self, args).then(
        (/** @type {Response} */ response) => {
          if (response.status >= 400) failed("fetch", url, { status: response.status, ...source.trace(stack, 1) });
          return response;
        },
        (/** @type {any} */ error) => {
          if (error?.name === "TypeError") failed("fetch", url, source.trace(stack, 1));
          throw error;
        },
      );
    },
  });
  onCall(source, realm.XMLHttpRequest.prototype, "open", ([, address], request, caller) => {
    const url = absolute(String(address), realm.document);
    const once = { once: true };
    request.addEventListener("error", () => failed("fetch", url, caller()), once);
    const onLoad = () => request.status >= 400 && failed("fetch", url, { status: request.status, ...caller() });
    request.addEventListener("load", onLoad, once);
  });

  // These fail where no listener of the document's hears it.
  const makers = { WebSocket: "websocket", Worker: "worker", Image: "img", Audio: "audio" };
  for (const [name, what] of Object.entries(makers)) {
    const maker = new Proxy(Reflect.get(realm, name), {
      construct(native, args, subclass) {
        if (typeof args[0] === "string" || args[0] instanceof realm.URL) asked(args[0], new Error().stack);
        const made = /** @type {any} */ (Reflect.construct(native, args, subclass));
        made.addEventListener("error", (/** @type {ErrorEvent} */ { message }) => {
          const url = made.url ?? made.src ?? args[0];
          // With a message, the worker did load, and the window hears of its error.
          if (!message && url && url !== realm.document.URL) failed(what, url);
        });
        return made;
      },
    });
    Reflect.set(realm, name, maker);
  }
}

/**
 * @param {string} address
 * @param {Node} node
 */
function absolute(address, { baseURI }) {
  return URL.canParse(address, baseURI) ? new URL(address, baseURI).href : address;
}
