// The run's journal as a live list. Only summaries are polled, and only those that have changed.
import { clock } from "../common/clock.js";
import { badge, byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { update } from "../common/update.js";
import { get, ofRun } from "./api.js";
import { carriage, entryPage, outcome, title } from "./entry.js";
import { matcher, moveByKeys, rowAttributes, rowsBeingRead } from "./list.js";
import { backLink, banner, droppedNote, muted, setOptions } from "./parts.js";
import { adjust, bind, linkTo, place } from "./place.js";
import { Answers, currentRun, server, versionOf } from "./server.js";

/**
 * @typedef {import("./entry.js").Summary} Summary
 * @typedef {{instance: string, revision: number, dropped: number, entries: Map<number, Summary>}} Journal
 */

const PAGE = 150;
// The rows kept on each side of one that is being read, however old it is.
const NEIGHBOURS = 25;
const list = byId("entries");
/** @type {Answers<Journal>} */
const journals = new Answers();
/** @type {Answers<object>} */
const entries = new Answers();

const room = () => Math.max(PAGE, Number.parseInt(place().rows, 10) || 0);
// Numbers start again at a restart, so an entry is named with the server's instance.
const entryInstance = () => place().instance || server.instance;
const entryKey = () => `${entryInstance()} ${place().run} ${place().entry}`;

/** A paused list stays as it is, even after a restart. */
function onShow() {
  const answer = journals.get(place().run);
  return place().paused || answer?.value?.instance === server.instance ? answer : undefined;
}

/** @type {import("./main.js").Tab} */
export const trafficTab = {
  start() {
    bind(byId("filter"), "filter");
    bind(byId("kind"), "kind");
    bind(byId("traffic-client"), "from");
    moveByKeys(list, byId("filter"));
    byId("more-entries").onclick = () => adjust({ rows: room() + PAGE });
    byId("pause").onclick = () => adjust({ paused: place().paused ? "" : "1" });
  },

  async load() {
    const run = currentRun();
    if (!run?.entries && !run?.dropped) return;
    if (!(place().paused && onShow())) await journals.load(run.name, versionOf(run), (old) => follow(run, old));
    const { entry, run: name } = place();
    if (!entry || name !== run.name || entryInstance() !== server.instance) return;
    const revision = onShow()?.value?.entries.get(Number(entry))?.revision;
    const path = ofRun(name, `journal/${encodeURIComponent(entry)}?readable=1`);
    await entries.load(entryKey(), String(revision), () => get(path));
  },

  checked: () => (onShow() ?? entries.get(entryKey()))?.checked,
  chosen: () => place().entry,

  draw() {
    byId("pause").ariaPressed = String(Boolean(place().paused));
    drawList(onShow()?.value);
    update(byId("entry"), element("div", { class: "stack", "data-key": entryKey() }, detail()));
  },
};

/**
 * @param {import("./server.js").Run} run
 * @param {Journal} [old]
 * @returns {Promise<Journal>}
 */
async function follow(run, old) {
  const known = old?.instance === run.instance ? old : undefined;
  const changes = await get(ofRun(run.name, `journal?summary=1&since=${known?.revision ?? 0}`));
  if (changes.instance !== run.instance) throw new Error("The server has just restarted.");
  const entries = new Map(known?.entries);
  for (const entry of changes.entries) entries.set(entry.seq, entry);
  for (const seq of entries.keys()) if (!changes.oldest || seq < changes.oldest) entries.delete(seq);
  return { instance: run.instance, revision: changes.revision, dropped: changes.dropped, entries };
}

/** @param {import("./place.js").Place} here */
function filterOf({ filter, from, kind }) {
  const matches = matcher(filter);
  /** @param {Summary} entry */
  const isOfKind = (entry) =>
    kind === "problem" ? ["bad", "warn"].includes(outcome(entry).tone) : ["", entry.kind, entry.state].includes(kind);
  /** @param {Summary} entry */
  const words = (entry) =>
    [
      `#${entry.seq}`,
      ...title(entry),
      entry.variant,
      entry.endpoint,
      entry.client,
      entry.era,
      entry.status,
      outcome(entry).text,
      ...carriage(entry).map(({ words }) => words),
    ].join(" ");
  return (/** @type {Summary} */ entry) =>
    ["", entry.client].includes(from) && isOfKind(entry) && (!filter || matches(words(entry)));
}

/** @param {Journal} [journal] */
function drawList(journal) {
  const here = place();
  const all = [...(journal?.entries.values() ?? [])].reverse();
  const clients = new Set(all.filter(({ kind }) => !["model", "login"].includes(kind)).map(({ client }) => client));
  setOptions(byId("traffic-client"), [...clients].sort(), here.from, "All clients");
  const found = all.filter(filterOf(here));
  const current = entryInstance() === journal?.instance ? here.entry : "";
  const read = new Set([Number(current), ...rowsBeingRead(list)]);
  const wanted = new Set(found.slice(0, room()));
  for (const [index, entry] of found.entries()) {
    if (!read.has(entry.seq)) continue;
    for (const near of found.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS)) wanted.add(near);
  }
  const tabStop = (found.find((entry) => entry.seq === Number(current)) ?? found[0])?.seq;
  const rows = [];
  let skipped = 0;
  for (const entry of found) {
    if (!wanted.has(entry)) {
      skipped++;
      continue;
    }
    if (skipped) rows.push(element("p", { class: "gap" }, `${count(skipped, "row")} not shown`));
    skipped = 0;
    const href = linkTo({ entry: entry.seq, instance: journal?.instance }, here);
    rows.push(element("a", { href, ...rowAttributes(entry.seq, current, tabStop) }, row(entry)));
  }
  update(list, rows);
  byId("more-entries").hidden = wanted.size === found.length;
  const matching = found.length < all.length ? ` matching, ${all.length.toLocaleString("en-US")} in all` : "";
  const shown = `${count(wanted.size, "row")} of ${found.length.toLocaleString("en-US")}${matching}.`;
  update(byId("traffic-note"), `${shown} ${droppedNote(journal?.dropped ?? 0)}`);
}

/** @param {Summary} entry */
function row(entry) {
  const [what, name] = title(entry);
  const { text, tone } = outcome(entry);
  const measures = `${count(entry.size, "byte")}${entry.durationMs == null ? "" : ` · ${Math.round(entry.durationMs)} ms`}`;
  const who = [`#${entry.seq}`, clock(entry.started * 1000), entry.era ?? entry.api, entry.client]
    .filter(Boolean)
    .join(" · ");
  return [
    element(
      "span",
      { class: "line" },
      element("span", { class: "mono clipped" }, element("b", {}, what), " ", element("bdi", {}, name)),
      entry.variant && badge(entry.variant, "info"),
      carriage(entry).map(({ words }) => badge(words)),
      element("span", { class: "push" }, badge(text, tone)),
    ),
    element(
      "span",
      { class: "line muted" },
      element("span", { class: "clipped" }, who),
      element("span", { class: "push" }, measures),
    ),
  ];
}

/** An entry that the server no longer has stays on show for whoever is reading it. */
function detail() {
  const { entry } = place();
  if (!entry) return muted("Choose a row to see its headers and bodies.");
  const { value, refusal } = entries.get(entryKey()) ?? {};
  const isOld = entryInstance() !== server.instance;
  const gone = isOld
    ? `Entry #${entry} is from before the server restarted, and the server no longer has it.`
    : refusal?.message;
  const page = value ? entryPage(value) : gone ? [] : [muted("This entry has not loaded yet.")];
  return [backLink({ entry: "", instance: "" }), gone && banner("warn", gone), ...page];
}
