import { byId, element, readConfig } from "../common/dom.js";
import { count } from "../common/json-text.js";
import { ApiError, get, keepToken, ofRun, send, takeTokenFromAddress } from "./api.js";
import { startCalls, updateCalls } from "./calls.js";
import { loadCatalogue, showCatalogue } from "./catalogue.js";
import { showItems } from "./list.js";
import { endpointField, knownGoodLink, setOptions, variantLinks } from "./parts.js";
import { linkTo, place } from "./place.js";
import { startTraffic, updateTraffic } from "./traffic.js";
import { startVerdicts, updateVerdicts } from "./verdicts.js";

/**
 * @typedef {{name: string, entries: number, dropped: number, revision: number, instance: string,
 *   pin: {variant: string, secondsLeft: number} | null}} Run
 */

const POLL_MS = 1000;
// The next poll waits this many times as long as the last one took, so that watching never slows the server much.
const REST_FACTOR = 4;
/** @type {Record<string, ((run: Run) => Promise<void>) | undefined>} */
const UPDATES = { traffic: updateTraffic, calls: updateCalls, verdicts: updateVerdicts };
const runSelect = /** @type {HTMLSelectElement} */ (byId("run"));
let wake = () => {};
let isWanted = false;

function refresh() {
  isWanted = true;
  wake();
}

async function keepPolling() {
  for (;;) {
    isWanted = false;
    const started = performance.now();
    if (!document.hidden) await poll().catch(showProblem);
    if (isWanted) continue;
    await new Promise((resolve) => {
      wake = () => resolve(null);
      // Each refusal is a line in the server's terminal, so a locked page waits for a token.
      if (byId("unlock").hidden) setTimeout(wake, Math.max(POLL_MS, REST_FACTOR * (performance.now() - started)));
    });
  }
}

async function poll() {
  const { tab, run: name, client } = place();
  /** @type {Run[]} */
  const runs = await get("runs");
  const run = runs.find((each) => each.name === name);
  const names = [...new Set([name, ...runs.map((each) => each.name)])].sort();
  const options = names.map((each) => [each]);
  setOptions(runSelect, options, name);
  byId("traffic-count").textContent = run?.entries ? run.entries.toLocaleString("en-US") : "";
  byId("unlock").hidden = true;
  showPins(runs);
  if (run?.entries) {
    await UPDATES[tab]?.(run).catch((error) => {
      // After a restart, the chosen host is gone.
      if (client && error.status === 404) location.replace(linkTo({}));
      throw error;
    });
  }
  if (tab === place().tab) showSection(tab !== "catalogue" && !run?.entries ? nothingYet(name, runs) : []);
  byId("problem").hidden = true;
  setStatus("live", "good");
}

/** @param {unknown} error */
function showProblem(error) {
  const isLocked = error instanceof ApiError && error.status === 401;
  byId("unlock").hidden = !isLocked;
  byId("problem").hidden = isLocked;
  byId(isLocked ? "unlock-reason" : "problem").textContent = error instanceof Error ? error.message : String(error);
  setStatus(isLocked ? "locked" : "not live", isLocked ? "warn" : "bad");
  if (!isLocked) {
    if (byId(place().tab).hidden) showSection([element("p", { class: "muted" }, "This tab has nothing to show yet.")]);
    return;
  }
  setOptions(runSelect, [[place().run]]);
  byId("pins").replaceChildren();
  const words = "Traffic, calls and verdicts show once the token is given. The catalogue needs none.";
  showSection(place().tab === "catalogue" ? [] : [element("p", { class: "muted" }, words)]);
}

/**
 * @param {string} text
 * @param {string} tone
 */
function setStatus(text, tone) {
  const status = byId("status");
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `badge ${tone}` });
}

/** @param {HTMLElement[]} standIn what to show in the section's place, if it has nothing to show */
function showSection(standIn) {
  const { tab } = place();
  for (const section of document.querySelectorAll("main > section")) {
    section.toggleAttribute("hidden", section.id !== tab || standIn.length > 0);
  }
  byId("nothing-yet").hidden = !standIn.length;
  showItems(
    byId("nothing-yet"),
    standIn,
    (node) => [node.textContent, place().run + tab],
    (node) => node,
  );
}

/**
 * @param {string} name
 * @param {Run[]} runs
 */
function nothingYet(name, runs) {
  const others = runs.filter((run) => run.entries).slice(0, 8);
  const links = others.map((run) => element("a", { href: linkTo({ run: run.name }) }, run.name));
  return [
    element("h2", { class: "title" }, `Nothing is recorded under the run “${name}”`),
    element("p", {}, "Add this URL to your host and call debug-tool. What the host does shows here at once."),
    endpointField(),
    element("p", { class: "row" }, knownGoodLink()),
    ...(links.length ? [element("p", { class: "row" }, "Other runs have traffic:", links)] : []),
  ];
}

/** @param {Run[]} runs */
function showPins(runs) {
  const pins = runs
    .flatMap(({ name, pin }) => (pin ? [{ name, ...pin, minutes: Math.ceil(pin.secondsLeft / 60) }] : []))
    .sort((one, other) => one.name.localeCompare(other.name));
  showItems(
    byId("pins"),
    pins,
    ({ name, variant, minutes }) => [name, `${variant} ${minutes}`],
    ({ name, variant, minutes }) => {
      const onclick = () => send(ofRun(name, "pin"), "DELETE").then(refresh, showProblem);
      return element(
        "div",
        { class: "banner warn row", "data-run": name },
        variantLinks(variant),
        `is pinned on /mcp of the run “${name}”, for up to ${count(minutes, "more minute")}.`,
        element("button", { type: "button", class: "push", onclick }, "Reset"),
      );
    },
  );
}

function navigate() {
  const { tab } = place();
  for (const link of byId("tabs").querySelectorAll("a")) {
    link.href = linkTo({ tab: link.dataset.tab });
    link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  }
  if (tab === "catalogue") showSection([]);
  showCatalogue();
  refresh();
}

takeTokenFromAddress();
byId("version").textContent = readConfig().version;
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  keepToken(field.value);
  field.value = "";
  refresh();
};
runSelect.onchange = () => location.assign(linkTo({ run: runSelect.value, variant: place().variant }));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId(place().tab).querySelector("input")?.focus();
});
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
startTraffic();
startCalls(refresh);
startVerdicts(showProblem);
navigate();
loadCatalogue();
keepPolling();
