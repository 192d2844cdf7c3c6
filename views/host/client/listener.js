import { pause } from "../../common/pause.js";
import { logNote } from "../page/log.js";
import { warn } from "../page/notices.js";
import { asProblem, RemoteError } from "../problem.js";
import { EventParser } from "./sse.js";
import { isEventStream, readEvents } from "./transport.js";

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
}

/**
 * @param {Client} client
 * @param {AbortSignal} signal
 */
async function subscribe(client, signal) {
  const { tools, resources } = client.capabilities;
  const notifications = {
    ...(tools?.listChanged && { toolsListChanged: true }),
    ...(resources?.listChanged && { resourcesListChanged: true }),
  };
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
    if (response.status === 405) return false;
    warn(
      `The server answered GET with HTTP ${response.status} and no event stream; without one it must answer 405.`,
      "The GET stream is optional, so a host carries on without it.",
    );
    return false;
  }
  for await (const message of readEvents(response, parser, "GET")) {
    if (message.method) client.receive(message, signal);
  }
  return true;
}
