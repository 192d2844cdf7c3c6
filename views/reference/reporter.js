// Makes the view's probes, asks what was sent, and gives the server its observations in few tool calls.

import { brief, isObject } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { probePolicy } from "./csp-probes.js";
import { frameFacts, PATIENCE_MS, settledSize } from "./frame-facts.js";
import { INPUT, Observer, PROBE_KEY, RESULT } from "./observer.js";

// Its error shows in every log, so the name explains it.
const MISSING_URI = "debug://trial/missing-on-purpose";
const BATCH_MS = 250;
const INPUT_MS = 2000;
const OVERDUE_MS = 6000;
const TEARDOWN_MS = 700;
const MOST_REPORTS = 20;

/** @param {import("./bridge.js").Reply} reply */
const refusalIn = ({ result, error }) =>
  error || result?.isError ? brief(error?.message ?? error ?? result.content?.[0]?.text ?? result) : "";

export class Reporter {
  /** @type {"waiting" | "off" | "pending" | "sent" | "refused"} */
  state = "waiting";
  /** Why the host passed on no tool call, and why it passed on no read. */
  refusals = { call: "", read: "" };
  /** @type {any} The server's outlines of the call; `call` is null if it could not tell which. */
  sent;
  /** @type {any[]} */
  verdicts = [];
  hasStarted = false;
  #view;
  /** @type {(() => void)[]} */
  #subscribers = [];
  /** @type {Record<string, any>} */
  #measured = {};
  #mayReport = false;
  #isBusy = false;
  #hasNews = false;
  #reports = 0;
  #lookedUp = "";

  /** @param {import("./main.js").View} view */
  constructor(view) {
    this.#view = view;
    this.observer = new Observer(view);
    this.observer.onNews = () => this.#schedule();
    // A host that was only slow to resize the frame must not keep its failure.
    addEventListener("resize", () => this.#measured.size?.isSettled === false && this.#schedule());
    view.host.ready.then(() => (view.config.probes?.automatic ? this.run() : this.#show("off")));
  }

  /** @param {() => void} subscriber called now and after each change */
  subscribe(subscriber) {
    this.#subscribers.push(subscriber);
    subscriber();
  }

  /** @param {boolean} [onClick] a click may try calls that the host does not offer, or has refused */
  async run(onClick = false) {
    const { config, host } = this.#view;
    const mayCall = onClick || host.declares("serverTools");
    // A view that breaks the bridge on purpose only tells what it got.
    const probes = !config.variant?.id.startsWith("bridge-");
    [this.hasStarted, this.#mayReport, this.#reports, this.#lookedUp] = [true, false, 0, ""];
    this.refusals.call = mayCall ? "" : "It does not declare serverTools.";
    this.#show("pending");
    await pause(BATCH_MS);
    if (!this.observer.first.has(INPUT)) await pause(INPUT_MS);
    this.#lookUp();
    if (!onClick && this.#isStepOfTour()) return this.#show("off");
    await Promise.all([probes && this.#probe(mayCall), probes && mayCall && this.#probeCalls()]);
    this.#mayReport = !this.refusals.call;
    this.#remindWhenOverdue();
    if (this.#mayReport) return this.#schedule();
    this.#measured.size = await settledSize(host, this.observer);
    this.#show("refused");
  }

  /** The last report, which a host that waits for the reply to teardown still passes on. */
  async beforeTeardown() {
    if (this.#mayReport) await Promise.race([this.#send(), pause(TEARDOWN_MS)]);
  }

  report() {
    const clues = this.#clues();
    return { clues, ...this.observer.observations(), frame: frameFacts(this.#view), ...this.#measured };
  }

  /** The tour mounts several views in a row, and a host might show their calls to the model under test. */
  #isStepOfTour() {
    const [first, end] = this.#view.config.probes.tourSeeds;
    const { seed } = this.observer.received(INPUT);
    return seed >= first && seed < end;
  }

  #clues() {
    return this.observer.clues(this.#view.config.variant?.id);
  }

  /**
   * @param {string} probe
   * @param {string} method
   */
  #ask(probe, method, params = {}) {
    return this.#view.bridge.request(method, { ...params, _meta: { [PROBE_KEY]: probe } });
  }

  /**
   * None of these has an effect that a person sees.
   * @param {boolean} hasTools
   */
  async #probe(hasTools) {
    const { config, host } = this.#view;
    const { displayMode: mode, availableDisplayModes: modes } = host.context;
    const replies = Promise.all([
      this.#ask("ping", "ping"),
      this.#ask("unknown", "ui/no-such-method"),
      this.#ask("read", "resources/read", { uri: config.probes.sampleUri }),
      this.#ask("missing", "resources/read", { uri: MISSING_URI }),
      hasTools && this.#ask("tools", "tools/list"),
      this.#ask("resources", "resources/list"),
      Array.isArray(modes) && modes.includes(mode) && this.#ask("mode", "ui/request-display-mode", { mode }),
    ]);
    const patience = pause(PATIENCE_MS);
    this.#measured.target = config.server && new URL(config.server).origin;
    this.#measured.loads = await probePolicy(config.server, config.probes.paths).catch(() => ({}));
    await Promise.race([replies, patience]);
  }

  /** One at a time, and none after a refusal: a person may have to approve each. */
  async #probeCalls() {
    const { sample, modelOnlyTool } = this.#view.config.probes;
    const { mount } = this.observer;
    const trial = { name: "debug-log", arguments: { type: "view-probe", payload: { mount, sample } } };
    this.refusals.call = refusalIn(await this.#ask("call", "tools/call", trial));
    if (this.refusals.call || !modelOnlyTool) return;
    const forbidden = this.#ask("model-only", "tools/call", { name: modelOnlyTool, arguments: { mount } });
    await Promise.race([forbidden, pause(PATIENCE_MS)]);
  }

  /** A result that never comes sets off nothing, so the silence is reported by the clock. */
  #remindWhenOverdue() {
    const delay = Number(this.observer.received(INPUT).delayMs);
    for (const ms of delay > 0 ? [0, delay] : [0]) {
      setTimeout(() => this.observer.first.has(RESULT) || this.#schedule(), OVERDUE_MS + ms);
    }
  }

  async #lookUp() {
    const clues = this.#clues();
    const stage = `${clues.input} ${clues.hasResult}`;
    if (stage === this.#lookedUp) return;
    this.#lookedUp = stage;
    const uri = `debug://sent/${encodeURIComponent(JSON.stringify(clues))}`;
    const reply = await this.#ask("lookup", "resources/read", { uri });
    try {
      if (stage === this.#lookedUp) this.#learn(JSON.parse(reply.result.contents[0].text), clues.hasResult);
    } catch {
      this.refusals.read = refusalIn(reply) || "Its reply was not the server's.";
    }
    this.#show();
  }

  /**
   * @param {unknown} sent
   * @param {boolean} hadResult whether the question was asked with the result in hand
   */
  #learn(sent, hadResult) {
    if (isObject(sent) && hadResult === this.observer.first.has(RESULT)) this.sent = { ...sent, hadResult };
  }

  async #schedule() {
    this.#hasNews = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#hasNews) {
      const mayReport = () => this.#mayReport && this.#reports < MOST_REPORTS;
      this.#show(mayReport() ? "pending" : this.state);
      await pause(BATCH_MS);
      if (this.hasStarted) this.#lookUp();
      if (mayReport()) this.#measured.size = await settledSize(this.#view.host, this.observer);
      this.#hasNews = false;
      if (mayReport()) await this.#send();
    }
    this.#isBusy = false;
    this.#show(this.#reports ? (this.refusals.call ? "refused" : "sent") : this.state);
  }

  async #send() {
    this.#reports++;
    const payload = this.report();
    const reply = await this.#ask("report", "tools/call", {
      name: "debug-log",
      arguments: { type: "view-report", payload },
    });
    this.refusals.call = refusalIn(reply);
    this.#mayReport = !this.refusals.call;
    const { sent, verdicts } = reply.result?.structuredContent ?? {};
    this.#learn(sent, payload.clues.hasResult);
    if (Array.isArray(verdicts)) this.verdicts = verdicts;
  }

  #show(state = this.state) {
    this.state = state;
    for (const subscriber of this.#subscribers) subscriber();
    document.documentElement.dataset.report = state;
  }
}
