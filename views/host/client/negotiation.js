import { readConfig } from "../../common/dom.js";
import { isObject } from "../../common/json-text.js";
import { HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION } from "../../common/spec.js";
import { LIMITS } from "../limits.js";
import { logNote } from "../page/log.js";
import { options } from "../page/options.js";
import { asProblem, Problem, RemoteError, TimedOut } from "../problem.js";
import { quote } from "../values.js";

/** @import { Client } from "./client.js" */

const { version, protocol } = readConfig();

/** @type {string} */
export const MODERN_VERSION = protocol.modern;
/** @type {string[]} newest first */
export const LEGACY_VERSIONS = protocol.legacy;
/** @type {string} */
export const APP_MIME_TYPE = protocol.appMimeType;
export const HOST_INFO = { name: "debug-server-reference-host", title: "Reference host", version };
export const CAPABILITIES = {
  elicitation: { form: {} },
  extensions: { [protocol.appsExtension]: { mimeTypes: [APP_MIME_TYPE] } },
};

/**
 * Agrees on an era and a version.
 * @param {Client} client
 * @param {string} firstEra
 */
export async function negotiate(client, firstEra) {
  const seconds = options.failsFast ? LIMITS.greetingSeconds : client.seconds;
  if (firstEra === "legacy") return initialize(client, LEGACY_VERSIONS[0], seconds);
  const version = await discover(client, Math.min(seconds, LIMITS.discoverSeconds));
  if (version === MODERN_VERSION) return;
  const afterSilence = options.failsFast ? LIMITS.fallbackSeconds : seconds;
  await initialize(client, version ?? LEGACY_VERSIONS[0], version ? seconds : afterSilence);
}

/**
 * Asks in the modern way, and returns the version to speak, or nothing if the server was silent.
 * Only a modern error marks a modern server.
 * @param {Client} client
 * @param {number} seconds
 */
async function discover(client, seconds) {
  let result;
  try {
    result = await client.exchange("server/discover", {}, { seconds });
  } catch (thrown) {
    client.closed.throwIfAborted();
    const error = thrown instanceof RemoteError ? thrown.error : undefined;
    if (error?.code === UNSUPPORTED_VERSION) return sharedVersion(error.data?.supported, LEGACY_VERSIONS);
    if (error?.code === HEADER_MISMATCH || error?.code === MISSING_CAPABILITY) throw thrown;
    const version = fallBack(asProblem(thrown).message);
    return thrown instanceof TimedOut ? undefined : version;
  }
  if (!Array.isArray(result.supportedVersions) || !isObject(result.capabilities)) {
    return fallBack("The result lacks supportedVersions or capabilities.");
  }
  client.capabilities = result.capabilities;
  client.serverInfo = result._meta?.["io.modelcontextprotocol/serverInfo"] ?? {};
  return sharedVersion(result.supportedVersions, [MODERN_VERSION, ...LEGACY_VERSIONS]);
}

/** @param {string} reason */
function fallBack(reason) {
  logNote(`server/discover did not find a modern server, so the host falls back to initialize. ${reason}`);
  return LEGACY_VERSIONS[0];
}

/**
 * @param {unknown} offered
 * @param {string[]} ours
 */
function sharedVersion(offered, ours) {
  const shared = Array.isArray(offered) && ours.find((each) => offered.includes(each));
  if (shared) return shared;
  throw new Problem(
    `The server offers protocol ${quote(offered)}, and this host supports only ${ours.join(", ")}.`,
    "With no version in common, a host disconnects and says so.",
  );
}

/**
 * Starts a legacy session.
 * @param {Client} client
 * @param {string} protocolVersion
 */
export async function initialize(client, protocolVersion, seconds = client.seconds) {
  client.era = "legacy";
  Object.assign(client.transport, { sessionId: null, version: null, resumable: true });
  const params = { protocolVersion, capabilities: CAPABILITIES, clientInfo: HOST_INFO };
  const result = await client.exchange("initialize", params, { seconds });
  client.transport.version = sharedVersion([result.protocolVersion], LEGACY_VERSIONS);
  if (!isObject(result.capabilities)) {
    throw new Problem("The initialize result has no capabilities.", "A host cannot know what to ask for, and stops.");
  }
  client.capabilities = result.capabilities;
  client.serverInfo = result.serverInfo ?? {};
  await client.notify("notifications/initialized");
  if (client.capabilities.logging) await askForLogs(client);
}

/** @param {Client} client */
async function askForLogs(client) {
  try {
    await client.exchange("logging/setLevel", { level: "debug" });
  } catch (thrown) {
    logNote(`The host continues without the server's logs. ${asProblem(thrown).message}`);
  }
}
