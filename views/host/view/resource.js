import { decodeBase64 } from "../../common/base64.js";
import { isObject } from "../../common/json-text.js";
import { APP_MIME_TYPE } from "../client/negotiation.js";
import { warn } from "../page/notices.js";
import { Problem, RemoteError } from "../problem.js";
import { resourceFault } from "../results.js";
import { quote } from "../values.js";

/** @import { Json } from "../values.js" */
/** @import { Server } from "../client/server.js" */
/** @typedef {{uri: string, html: string, meta: Json}} ViewResource */

const FALLBACK = "A host mounts nothing, says why, and shows the result's content instead.";

/**
 * The URI of the view that a tool links, if it links one.
 * @param {Json} tool
 */
export function linkedView(tool) {
  return tool._meta?.ui?.resourceUri ?? tool._meta?.["ui/resourceUri"];
}

/**
 * Points out metadata that its author may believe to have an effect.
 * @param {Json} tool
 */
export function explainLink(tool) {
  const meta = tool._meta ?? {};
  if (meta["ui/resourceUri"] && !meta.ui?.resourceUri) {
    warn('The tool links its view only by _meta["ui/resourceUri"].', "That is deprecated. Use _meta.ui.resourceUri.");
  }
  if (meta["openai/outputTemplate"] && !linkedView(tool)) {
    warn("The tool links a view only by openai/outputTemplate.", "An MCP Apps host reads _meta.ui.resourceUri.");
  }
  if (meta.ui?.csp) warn("The tool carries a csp, which has no effect.", "A host reads it from the resource.");
}

/**
 * @param {Server} server
 * @param {unknown} uri
 * @param {AbortSignal} signal
 * @returns {Promise<ViewResource>}
 */
export async function readView(server, uri, signal) {
  if (typeof uri !== "string" || !uri.startsWith("ui://")) {
    throw new Problem(`The tool's view is ${quote(uri)}, which is not a ui:// URI.`, FALLBACK);
  }
  const result = await server.readResource(uri, signal).catch((thrown) => {
    throw thrown instanceof RemoteError ? new Problem(`${uri} cannot be read. ${thrown.message}`, FALLBACK) : thrown;
  });
  const content = onlyContent(result);
  requireUri(content, uri);
  requireAppMimeType(content);
  const html = decodeHtml(content);
  const meta = await viewMeta(content, () => server.listedResource(uri, signal));
  explainResource(html, meta);
  return { uri, html, meta };
}

/** @param {Json} result */
function onlyContent({ contents }) {
  if (!Array.isArray(contents) || contents.length !== 1) {
    const found = Array.isArray(contents) ? `${contents.length} contents` : `contents that are ${quote(contents)}`;
    throw new Problem(`Reading the view gave ${found}; a view is exactly one document.`, FALLBACK);
  }
  const fault = resourceFault(contents[0]);
  if (fault) throw new Problem(`The view's contents[0]${fault}.`, FALLBACK);
  return contents[0];
}

/**
 * @param {Json} content
 * @param {string} uri
 */
function requireUri(content, uri) {
  if (content.uri !== uri)
    throw new Problem(`Reading ${quote(uri)} gave the contents of ${quote(content.uri)}.`, FALLBACK);
}

/** @param {Json} content */
function requireAppMimeType({ mimeType }) {
  if (mimeType === APP_MIME_TYPE) return;
  throw new Problem(`The view's mimeType is ${quote(mimeType)}, not "${APP_MIME_TYPE}".`, FALLBACK);
}

/** @param {Json} content */
function decodeHtml({ text, blob }) {
  return text ?? new TextDecoder().decode(decodeBase64(blob));
}

/**
 * The content's `_meta.ui` counts whole; the listing's counts only in its absence.
 * @param {Json} content
 * @param {() => Promise<Json | undefined>} listed
 */
async function viewMeta(content, listed) {
  const meta = content._meta?.ui ?? (await listed())?._meta?.ui;
  return isObject(meta) ? meta : {};
}

/**
 * @param {string} html
 * @param {Json} meta
 */
function explainResource(html, meta) {
  if (!/<!doctype html/i.test(html)) {
    warn("The view has no <!doctype html>.", "A view must be an HTML5 document. This host loads it anyway.");
  }
  for (const field of ["csp", "permissions"].filter((name) => !isObject(meta[name] ?? {}))) {
    warn(
      `The view's _meta.ui.${field} is ${quote(meta[field])}, not an object.`,
      "A host treats it as if nothing were declared.",
    );
  }
  if (meta.domain !== undefined) {
    warn(
      `The view asks for the domain ${quote(meta.domain)}, which this host ignores.`,
      "Each host has its own rule for ui.domain: Claude refuses a wrong one, and ChatGPT asks for one when you submit the app.",
    );
  }
}
