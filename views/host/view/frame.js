import { element, readConfig } from "../../common/dom.js";
import { isObject } from "../../common/json-text.js";
import { LIMITS } from "../limits.js";
import { Problem } from "../problem.js";

/** @import { Json } from "../values.js" */

/** @type {Record<string, string>} */
const FEATURES = {
  camera: "camera",
  microphone: "microphone",
  geolocation: "geolocation",
  clipboardWrite: "clipboard-write",
};
const SANDBOX_FLAGS = "allow-scripts allow-same-origin allow-forms";
const SANDBOX_URL = new URL(readConfig().sandboxUrl);

export const SANDBOX_ORIGIN = SANDBOX_URL.origin;

/**
 * Takes the sandbox's address after a restart of debug-server, and says whether it is a new one.
 * On another port it is of no use, since this page's own CSP names the old one.
 * @param {string} address
 */
export function renewSandbox(address) {
  const { search } = new URL(address);
  const isNew = search !== SANDBOX_URL.search;
  SANDBOX_URL.search = search;
  return isNew;
}

/**
 * The permissions that the view declared and this host knows.
 * @param {Json} meta
 */
export function grantedPermissions({ permissions }) {
  return Object.fromEntries(Object.keys(FEATURES).flatMap((name) => (permissions?.[name] ? [[name, {}]] : [])));
}

/**
 * The frame of the sandbox proxy. Its server turns the declared domains into the CSP header.
 * @param {Json} meta
 */
export function createFrame(meta) {
  const url = new URL(SANDBOX_URL);
  if (isObject(meta.csp)) url.searchParams.set("csp", JSON.stringify(meta.csp));
  if (url.search.length > LIMITS.policyCharacters) {
    throw new Problem(`The view's csp is longer than this host's limit of ${LIMITS.policyCharacters} characters.`);
  }
  return element("iframe", {
    title: "The view, in its sandbox",
    "data-testid": "sandbox",
    sandbox: SANDBOX_FLAGS,
    allow: Object.keys(grantedPermissions(meta))
      .map((name) => FEATURES[name])
      .join("; "),
    referrerpolicy: "no-referrer",
    src: url.href,
  });
}

export function sandboxUnreachable() {
  const { port } = SANDBOX_URL;
  return new Problem(
    `The sandbox at ${SANDBOX_ORIGIN} did not answer, so no view can be shown.`,
    `Views run on a second port. From a container, publish it under the same number (-p 127.0.0.1:${port}:${port}). ` +
      `Over SSH, forward it too (-L ${port}:localhost:${port}). A tunnel carries one port, so open this page on ` +
      "localhost instead. If the server has restarted with another sandbox port, reload this page.",
  );
}
