// The run's journal as a live list. Only summaries are polled, and only those that have changed.
import { badge, byId, element } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { get, ofRun } from "./api.js";
import { entryPage, outcome, title } from "./entry.js";
import { choosePane, markCurrent, matcher, moveByKeys, showItems } from "./list.js";
import { backLink, failure, setOptions } from "./parts.js";
import { linkTo, place } from "./place.js";

/** @typedef {import("./entry.js").Summary} Summary */

const PAGE = 150;
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const client = /** @type {HTMLSelectElement} */ (byId("traffic-client"));
const kind = /** @type {HTMLSelectElement} */ (byId("kind"));
const list = byId("entries");
const detail = byId("entry");
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {string} source which run of which start of the server */
const emptyJournal = (source) => ({
  source,
  revision: 0,
  dropped: 0,
  entries: /** @type {Map<number, Summary>} */ (new Map()),
});
let journal = emptyJournal("");
let room = PAGE;
let onShow = "";

export function startTraffic() {
  for (const control of [filter, client, kind]) control.addEventListener("input", showList);
  moveByKeys(list, filter);
  byId("more-entries").onclick = () => {
    room += PAGE;
    showList();
  };
  const pause = byId("pause");
  pause.onclick = () => {
    pause.ariaPressed = String(!isPaused());
  };
}

const isPaused = () => byId("pause").ariaPressed === "true";

/** @param {import("./main.js").Run} run */
export async function updateTraffic(run) {
  const source = `${run.instance} ${run.name}`;
  if (journal.source !== source) journal = emptyJournal(source);
  const isBehind = journal.revision !== run.revision || journal.dropped !== run.dropped;
  if (isBehind && !(isPaused() && journal.revision)) {
    const changes = await get(ofRun(run.name, `journal?summary=1&since=${journal.revision}`));
    for (const entry of changes.entries) journal.entries.set(entry.seq, entry);
    for (const seq of journal.entries.keys()) if (!changes.oldest || seq < changes.oldest) journal.entries.delete(seq);
    Object.assign(journal, { revision: changes.revision, dropped: changes.dropped });
    const clients = new Set(Array.from(journal.entries.values(), (entry) => entry.client));
    setOptions(client, [["", "All clients"], ...[...clients].filter(Boolean).map((name) => [name])]);
  }
  if (place().tab !== "traffic" || place().run !== run.name) return;
  showList();
  await showDetail(run.name);
}

/** @param {Summary} entry */
function isOfKind(entry) {
  if (kind.value === "problem") return outcome(entry).tone === "bad" || outcome(entry).tone === "warn";
  return ["", entry.kind, entry.state].includes(kind.value);
}

function showList() {
  const matches = matcher(filter.value);
  /** @param {Summary} entry */
  const words = (entry) =>
    [...title(entry), entry.variant, entry.endpoint, entry.client, entry.era, entry.status, outcome(entry).text].join(
      " ",
    );
  const found = [...journal.entries.values()].filter(
    (entry) => ["", entry.client].includes(client.value) && isOfKind(entry) && (!filter.value || matches(words(entry))),
  );
  showItems(list, found.slice(-room).reverse(), (entry) => [entry.seq, `${journal.source} ${entry.revision}`], row);
  markCurrent(list, place().entry);
  byId("more-entries").hidden = found.length <= room;
  const total = journal.entries.size.toLocaleString("en-US");
  const dropped = journal.dropped ? ` The journal has dropped ${journal.dropped.toLocaleString("en-US")} older.` : "";
  byId("traffic-note").textContent = `${count(Math.min(room, found.length), "row")} of ${total}.${dropped}`;
}

/** @param {Summary} entry */
function row(entry) {
  const [what, name] = title(entry);
  const { text, tone } = outcome(entry);
  const measures = `${count(entry.size, "byte")}${entry.durationMs == null ? "" : ` · ${Math.round(entry.durationMs)} ms`}`;
  const who = [clock.format(entry.started * 1000), entry.era, entry.client].filter(Boolean).join(" · ");
  return element(
    "a",
    { href: linkTo({ tab: "traffic", entry: entry.seq }), "data-id": entry.seq },
    element(
      "span",
      { class: "line" },
      element(
        "span",
        { class: "mono clipped" },
        element("b", {}, element("bdi", {}, what)),
        " ",
        element("bdi", {}, name),
      ),
      entry.variant && badge(entry.variant, "info"),
      element("span", { class: "push" }, badge(text, tone)),
    ),
    element(
      "span",
      { class: "line muted" },
      element("span", { class: "clipped" }, who),
      element("span", { class: "push" }, measures),
    ),
  );
}

/** @param {string} run */
async function showDetail(run) {
  const seq = place().entry;
  choosePane(byId("traffic"), Boolean(seq));
  // An entry that the journal has dropped stays on show for whoever is reading it.
  const revision = journal.entries.get(Number(seq))?.revision;
  const wanted = `${journal.source} ${seq} `;
  if (revision ? onShow === wanted + revision : onShow.startsWith(wanted)) return;
  onShow = wanted + revision;
  if (!seq)
    return detail.replaceChildren(element("p", { class: "muted" }, "Choose a row to see its headers and bodies."));
  const page = await get(ofRun(run, `journal/${encodeURIComponent(seq)}`)).then(entryPage, (error) => [failure(error)]);
  detail.replaceChildren(backLink(), ...page);
}
