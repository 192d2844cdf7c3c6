// Runs the view's probes, asks the server what it sent, and gives it the view's observations in few tool calls.
import { isObject } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { INPUT, RESULT } from "./calls.js";
import { Connection } from "./connection.js";
import { frameFacts } from "./frame-facts.js";
import { FrameSize } from "./frame-size.js";
import { Observer } from "./observer.js";
import { ask, probeCalls, probeHost, refusalIn } from "./probes.js";
import { Verdicts } from "./verdicts.js";

/** @import { Call } from "./call.js" */

const BATCH_MS = 250;
const INPUT_MS = 2000;
const OVERDUE_MS = 6000;
const TEARDOWN_MS = 700;
const RETRY_MS = [2000, 3000, 5000, 10_000, 10_000, 30_000, 30_000, 30_000];
/** With no click in between. A host that answers each report with a new message would keep the view going forever. */
export const MOST_REPORTS = 20;
const MOST_CALLS_A_REPORT = 10;
const MOST_CALL_CHARACTERS = 30_000;

export class Reporter {
  /** @type {"waiting" | "off" | "pending" | "sent" | "refused" | "paused"} */
  state = "waiting";
  connection = new Connection();
  verdicts = new Verdicts();
  hasStarted = false;
  #view;
  #size;
  /** @type {Set<() => void>} */
  #subscribers = new Set();
  #loads = {};
  #hasProbed = false;
  #hasNews = false;
  #isBusy = false;
  #isMeasuring = false;
  #reportedSize = "";
  #reports = 0;
  /** Counts the runs. A run that a later one has replaced, perhaps since a request of it hangs, does nothing more. */
  #run = 0;
  #failures = 0;

  /** @param {import("./main.js").View} view */
  constructor(view) {
    this.#view = view;
    this.observer = new Observer(view);
    this.calls = this.observer.calls;
    this.#size = new FrameSize(view, () => this.#watchSize());
    this.observer.onNews = this.calls.onNews = () => this.#schedule();
    this.observer.onClick = () => {
      this.#reports = 0;
      // A host that has never let a call through is asked again only on a click on the button.
      if (this.state === "refused" && this.connection.hasCalled) this.#resume();
      if (this.state === "paused") this.#schedule();
    };
    view.host.ready.then(() => (view.config.probes?.automatic ? this.run() : this.#show("off")));
  }

  /** @param {() => void} subscriber called now and after each change, until the returned function is called */
  subscribe(subscriber) {
    this.#subscribers.add(subscriber);
    subscriber();
    return () => void this.#subscribers.delete(subscriber);
  }

  /** @param {boolean} [onClick] a click may try calls that the host does not offer, or has refused */
  async run(onClick = false) {
    const { config, host } = this.#view;
    const mayCall = onClick || host.declares("serverTools");
    // A view that breaks the bridge on purpose only tells what it got.
    const probes = !config.variant?.id.startsWith("bridge-");
    const run = ++this.#run;
    [this.hasStarted, this.#hasProbed, this.#isBusy, this.#reports] = [true, false, false, 0];
    this.connection.isUndeclared = !mayCall;
    this.#show("pending");
    await pause(BATCH_MS);
    if (!this.observer.first.has(INPUT)) await pause(INPUT_MS);
    if (run !== this.#run) return;
    this.#lookUpAll(true);
    if (!onClick && this.#isStepOfTour()) return this.#show("off");
    this.observer.forgetProbes();
    const [loads, refusal] = await Promise.all([
      probes ? probeHost(this.#view, mayCall) : {},
      mayCall ? probes && probeCalls(this.#view, this.observer.mount) : "It does not declare serverTools.",
    ]);
    if (run !== this.#run) return;
    this.#loads = loads;
    if (refusal !== false) this.connection.noteCall(refusal);
    if (refusal) return this.#size.measure().then(() => this.#fail(run));
    this.#hasProbed = true;
    this.#remindWhenOverdue();
    return this.#schedule();
  }

  /** The last report, which a host that waits for the reply to teardown still passes on. */
  async beforeTeardown() {
    if (this.#mayReport) await Promise.race([this.#send(), pause(TEARDOWN_MS)]);
  }

  report() {
    const facts = { frame: frameFacts(this.#view), ...this.#loads, ...this.#size.facts };
    return { ...this.#describe(this.calls.first), ...this.observer.observations(), ...facts };
  }

  /** @param {Call} call */
  comparisonOf(call) {
    return call.compare(
      this.hasStarted ? this.connection.readProblem : "the view has not asked the server what it sent.",
    );
  }

  get #mayReport() {
    return this.#hasProbed && this.state !== "refused";
  }

  /** The tour mounts several views in a row, and a host might show their calls to the model under test. */
  #isStepOfTour() {
    const [first, end] = this.#view.config.probes.tourSeeds;
    const { seed } = this.observer.received(INPUT);
    return seed >= first && seed < end;
  }

  /** @param {Call} call */
  #clues(call) {
    const ofMount = !call.later && this.observer.toolInfo();
    const clues = { mount: this.observer.mount, variant: this.#view.config.variant?.id, ...ofMount, ...call.clues() };
    return Object.fromEntries(Object.entries(clues).filter(([, value]) => value !== undefined));
  }

  /** @param {Call} call */
  #describe(call) {
    return { clues: this.#clues(call), ...call.outlines() };
  }

  /** A result that never comes sets off nothing, so the silence is reported by the clock. */
  #remindWhenOverdue() {
    const delay = Number(this.observer.received(INPUT).delayMs);
    for (const ms of delay > 0 ? [0, delay] : [0]) {
      setTimeout(() => this.observer.first.has(RESULT) || this.#schedule(), OVERDUE_MS + ms);
    }
  }

  async #watchSize() {
    if (!this.#hasProbed || this.#isMeasuring) return;
    this.#isMeasuring = true;
    await pause(BATCH_MS);
    await this.#size.measure();
    this.#isMeasuring = false;
    if (this.state === "sent" && this.#size.state !== this.#reportedSize) this.#schedule();
  }

  /** @param {boolean} [again] whether to repeat the questions that got no answer */
  #lookUpAll(again = false) {
    for (const call of this.calls.all) {
      const stage = `${Boolean(call.input)} ${Boolean(call.result)}`;
      if (stage === call.askedWith && !(again && !call.sent?.call)) continue;
      call.askedWith = stage;
      this.#lookUp(call);
    }
  }

  /** @param {Call} call */
  async #lookUp(call) {
    const [clues, stage] = [this.#clues(call), call.askedWith];
    const uri = `debug://sent/${encodeURIComponent(JSON.stringify(clues))}`;
    const reply = await ask(this.#view, "lookup", "resources/read", { uri });
    try {
      const sent = JSON.parse(reply.result.contents[0].text);
      if (stage === call.askedWith) call.learn(sent, clues.hasResult);
      this.connection.noteRead("");
    } catch {
      this.connection.noteRead(refusalIn(reply) || "Its reply was not the server's.");
    }
    this.#show();
  }

  /** A read needs no approval, so it can tell a server that has stopped from a host that refuses tool calls. */
  async #tryRead() {
    const reply = await ask(this.#view, "lookup", "resources/read", { uri: this.#view.config.probes.sampleUri });
    this.connection.noteRead(refusalIn(reply));
    this.#show();
  }

  /** @param {number} run */
  async #fail(run) {
    if (this.connection.hasRead) await Promise.race([this.#tryRead(), pause(INPUT_MS)]);
    if (run !== this.#run) return;
    this.#isBusy = false;
    this.#show("refused");
    const failure = ++this.#failures;
    for (const ms of this.connection.isLost ? RETRY_MS : []) {
      await pause(ms);
      if (failure !== this.#failures || this.state !== "refused") return;
      await this.#tryRead();
      if (!this.connection.isLost) return this.connection.hasCalled && this.#resume();
    }
  }

  /** @returns {Promise<unknown>} */
  #resume() {
    if (!this.#hasProbed) return this.run(true);
    this.#show("pending");
    this.#lookUpAll(true);
    return this.#schedule();
  }

  async #schedule() {
    this.#hasNews = true;
    if (!this.#mayReport || this.#isBusy || this.#reports >= MOST_REPORTS) {
      // The comparison must not wait for a report, which may be waiting for a person.
      if (this.hasStarted) pause(BATCH_MS).then(() => this.#lookUpAll());
      return this.#show(this.state === "sent" && this.#reports >= MOST_REPORTS ? "paused" : this.state);
    }
    const run = this.#run;
    this.#isBusy = true;
    this.#show("pending");
    let refusal = "";
    while (this.#hasNews && !refusal && this.#reports < MOST_REPORTS) {
      await pause(BATCH_MS);
      this.#lookUpAll();
      await this.#size.measure();
      if (run !== this.#run) return;
      this.#reports++;
      refusal = await this.#send();
      if (run !== this.#run) return;
    }
    if (refusal) return this.#fail(run);
    this.#isBusy = false;
    this.#show(this.#hasNews ? "paused" : "sent");
    this.#watchSize();
  }

  /** Returns the error, if the report failed. */
  async #send() {
    const later = this.#unreported();
    const payload = { ...this.report(), calls: later.map((call) => this.#describe(call)) };
    [this.#hasNews, this.#reportedSize] = [false, this.#size.state];
    const params = { name: "debug-log", arguments: { type: "view-report", payload } };
    const reply = await ask(this.#view, "report", "tools/call", params);
    const refusal = refusalIn(reply);
    this.connection.noteCall(refusal);
    if (refusal) return refusal;
    const answer = reply.result?.structuredContent;
    this.verdicts.take(answer);
    if (isObject(answer?.sent)) this.calls.first.learn(answer.sent, payload.clues.hasResult);
    later.forEach((call, index) => {
      call.isReported = true;
      if (isObject(answer?.later?.[index])) call.learn(answer.later[index], Boolean(call.result));
    });
    this.#hasNews ||= this.#unreported().length > 0;
    return "";
  }

  /** The oldest later calls that the server has not been told of, as many as one report has room for. */
  #unreported() {
    let room = MOST_CALL_CHARACTERS;
    const waiting = this.calls.later.filter((call) => !call.isReported).slice(0, MOST_CALLS_A_REPORT);
    return waiting.filter((call, index) => {
      room -= JSON.stringify(call.outlines()).length;
      return !index || room > 0;
    });
  }

  #show(state = this.state) {
    this.state = state;
    for (const subscriber of this.#subscribers) subscriber();
    document.documentElement.dataset.report = state;
  }
}
