import { pause } from "../../common/pause.js";
import { logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { asProblem, Problem, RemoteError } from "../problem.js";
import { EventParser } from "./sse.js";
import { isEventStream, readEvents } from "./transport.js";

/** @import { Json } from "../values.js" */
/** @import { Client } from "./client.js" */

const SHORT_LIVED_TRIES = 4;
const HEALTHY_MILLISECONDS = 10_000;

/**
 * Keeps the stream of list changes open until `signal` ends it, or the server shows that it has none.
 * @param {Client} client
 * @param {AbortSignal} signal
 * @param {() => void} onGap called when changes may have been missed
 */
export async function listen(client, signal, onGap) {
  const parser = new EventParser();
  for (let tries = 0; tries < SHORT_LIVED_TRIES; tries++) {
    const opened = performance.now();
    try {
      const reopen = await (client.era === "modern"
        ? subscribe(client, signal)
        : readGetStream(client, parser, signal));
      if (!reopen) return;
    } catch (thrown) {
      if (signal.aborted) return;
      logNote(`The stream of list changes ended. ${asProblem(thrown).message}`);
      if (thrown instanceof RemoteError) return;
    }
    if (performance.now() - opened > HEALTHY_MILLISECONDS) tries = 0;
    await pause(Math.max(parser.retryMilliseconds, 500 * 2 ** tries * (1 + Math.random())), signal);
    if (signal.aborted) return;
    onGap();
  }
  logNote(`The stream of list changes ended each time in ${SHORT_LIVED_TRIES} tries. The host continues without it.`);
}

/** @param {Client} client */
function wantedChanges({ capabilities: { tools, resources } }) {
  return {
    ...(tools?.listChanged && { toolsListChanged: true }),
    ...(resources?.listChanged && { resourcesListChanged: true }),
  };
}

/**
 * @param {Client} client
 * @param {Json} params
 */
export function reviewAcknowledgement(client, { notifications: granted }) {
  for (const name of Object.keys(wantedChanges(client)).filter((each) => !granted?.[each])) {
    warn(`The server declares listChanged, but did not grant ${name}.`, "A host then relies only on ttlMs.");
  }
}

/**
 * @param {Client} client
 * @param {AbortSignal} signal
 */
async function subscribe(client, signal) {
  const notifications = wantedChanges(client);
  if (!Object.keys(notifications).length) return false;
  await client.exchange("subscriptions/listen", { notifications }, { signal, seconds: Number.POSITIVE_INFINITY });
  return true;
}

/**
 * @param {Client} client
 * @param {EventParser} parser
 * @param {AbortSignal} signal
 */
async function readGetStream(client, parser, signal) {
  const response = await client.transport.openStream(parser, signal);
  if (!isEventStream(response)) {
    response.body?.cancel();
    const answer = `The server answered GET with HTTP ${response.status}`;
    if (response.status >= 500) throw new Problem(`${answer}.`);
    if (response.status === 404 && client.transport.sessionId) {
      // Some servers say this of every GET, so a new session is left to the next request that meets a 404.
      logNote(`${answer}: the session has ended, or it has no such stream and should answer 405.`);
    } else if (response.status !== 405) {
      warn(
        `${answer} and no event stream; without one it must answer 405.`,
        "The GET stream is optional, so a host continues without it.",
      );
    }
    return false;
  }
  for await (const message of readEvents(response, parser, { method: "GET" }, client.transport.version)) {
    if (message.method) client.receive(message, signal);
  }
  return true;
}
