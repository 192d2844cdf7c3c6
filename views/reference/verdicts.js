// The server's verdicts, as its replies to the view's reports gave them, and what they cover.
import { clock } from "../common/clock.js";
import { isObject } from "../common/json-text.js";
import { VERDICT_TONES } from "../common/tones.js";
import { outline } from "./outline.js";

/** @param {any} result */
export const isProblem = (result) => ["bad", "warn"].includes(VERDICT_TONES[result.verdict]);

export class Verdicts {
  /** @type {any[]} One that the server has forgotten has `keptFrom`, the time when it last gave it. */
  results = [];
  /** @type {Record<string, any>} */
  scope = {};
  /** @type {Date | undefined} */
  time;
  /** Whether the server's last reply had been changed when it arrived. */
  isAltered = false;
  /** Whether it had no verdicts at all. */
  isMissing = false;

  /** @param {any} reply the `structuredContent` of the reply to a report */
  take(reply) {
    const { verdicts, scope, digest } = reply ?? {};
    this.isMissing = !Array.isArray(verdicts);
    this.isAltered = this.isMissing || outline(verdicts)?.[0] !== digest;
    if (!Array.isArray(verdicts)) return;
    const now = isObject(scope) ? scope : {};
    const hasForgotten = Boolean(this.time) && (now.since !== this.scope.since || now.mountsJudged < now.mounts);
    const fresh = new Map(verdicts.filter(isObject).map((result) => [result.id, result]));
    for (const old of this.results.filter((result) => result.verdict === "fail" || result.verdict === "warn")) {
      const isGone = fresh.get(old.id)?.verdict !== old.verdict;
      if (isGone && (old.keptFrom || hasForgotten || !fresh.has(old.id))) {
        fresh.set(old.id, { keptFrom: clock(this.time), ...old });
      }
    }
    [this.results, this.scope, this.time] = [[...fresh.values()], now, new Date()];
  }
}
