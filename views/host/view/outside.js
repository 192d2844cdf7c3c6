import { decodeBase64 } from "../../common/base64.js";
import { element } from "../../common/dom.js";
import { INVALID_PARAMS } from "../../common/spec.js";
import { ask } from "../page/ask.js";
import { Refusal } from "../problem.js";
import { contentFault, resourceFault } from "../results.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */
/** @import { Handler } from "./requests.js" */

const DECLINED = { isError: true };
const KEEP_BLOB_MILLISECONDS = 60_000;

/** @type {Handler} */
export const openLink = async (_view, { url }, signal) => {
  const link = webLink(url);
  if (!link) {
    throw new Refusal(INVALID_PARAMS, `${quote(url)} is not a link that this host opens.`, "It opens http and https.");
  }
  if (!(await isAllowed("The view wants to open a link", link.href, "Open", signal))) return DECLINED;
  openTab(link);
  return {};
};

/** @type {Handler} */
export const downloadFile = async (view, { contents }, signal) => {
  const isFile = (/** @type {Json} */ block) => block.type === "resource" || block.type === "resource_link";
  if (contentFault(contents) || !contents.length || !contents.every(isFile)) {
    throw new Refusal(INVALID_PARAMS, "Its contents must be embedded resources or resource links.");
  }
  const names = contents.map(
    (/** @type {Json} */ block) => webLink(block.uri)?.href ?? fileName(block.resource ?? block),
  );
  if (!(await isAllowed("The view offers a download", names.join("\n"), "Download", signal))) return DECLINED;
  for (const block of contents) {
    const link = webLink(block.uri);
    if (block.type === "resource") save(block.resource);
    else if (link) openTab(link);
    else save({ ...(await view.server.readResource(block.uri, signal)).contents?.[0], uri: block.uri });
  }
  return {};
};

/**
 * @param {string} title
 * @param {string} detail
 * @param {string} accept
 * @param {AbortSignal} signal
 */
async function isAllowed(title, detail, accept, signal) {
  return (await ask({ title, detail, accept }, signal)).action === "accept";
}

/** @param {unknown} text */
function webLink(text) {
  if (typeof text !== "string" || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  // This page trusts a link from its own origin to start a call, and a view's link is not that.
  const startsCall = url.origin === location.origin && (url.searchParams.has("call") || url.searchParams.has("view"));
  return ["http:", "https:"].includes(url.protocol) && !startsCall ? url : undefined;
}

/** @param {URL} link */
function openTab(link) {
  window.open(link, "_blank", "noopener,noreferrer");
}

/**
 * The URI's last segment, with nothing left that could name a folder or hide the extension.
 * @param {Json} resource
 */
function fileName({ uri }) {
  const segment = uri.split(/[?#]/)[0].split(/[/\\]/).pop();
  return (
    segment
      .replace(/%20|[^\p{L}\p{N}._-]/gu, "_")
      .replace(/^\.+/, "")
      .slice(-120) || "download"
  );
}

/** @param {Json} resource */
function save(resource) {
  const fault = resourceFault(resource);
  if (fault) throw new Refusal(INVALID_PARAMS, `The linked resource${fault}.`);
  // Never the declared type: an HTML blob would be a page of this origin.
  const blob = new Blob([resource.text ?? decodeBase64(resource.blob)], { type: "application/octet-stream" });
  const href = URL.createObjectURL(blob);
  element("a", { href, download: fileName(resource) }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_BLOB_MILLISECONDS);
}
