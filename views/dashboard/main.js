// Polls the server, and draws the tab that the address names from what the server last said.
import { clock } from "../common/clock.js";
import { byId, element } from "../common/dom.js";
import { update } from "../common/update.js";
import { ApiError, get, keepToken, takeTokenFromAddress } from "./api.js";
import { callsTab } from "./calls.js";
import { catalogueTab } from "./catalogue.js";
import { serverTab } from "./findings.js";
import { followChoice } from "./list.js";
import { action, forgottenNotice, notice, restartNotice, variantNotices } from "./notices.js";
import { endpointField, knownGoodLink, muted, setOptions } from "./parts.js";
import { adjust, IS_RELAY, linkTo, place } from "./place.js";
import { howToConnect, loadRelay } from "./relay.js";
import { rememberScroll, restoreScroll } from "./scroll.js";
import { currentRun, server } from "./server.js";
import { startTheme } from "./theme.js";
import { trafficTab } from "./traffic.js";
import { verdictsTab } from "./verdicts.js";

/**
 * @typedef {object} Tab
 * @property {() => void} start
 * @property {(showProgress: () => void) => Promise<void>} load fetches what has changed
 * @property {() => number | undefined} checked when its data was last known to be true, if it has any
 * @property {() => void} draw
 * @property {() => string} [chosen] the row whose detail is on show
 */

const POLL_MS = 1000;
const SLOW_MS = 5000;
// The next poll waits this many times as long as the last one took, so that watching never slows the server much.
const REST_FACTOR = 4;
/** @type {Record<string, Tab>} */
const TABS = { catalogue: catalogueTab, traffic: trafficTab, calls: callsTab, verdicts: verdictsTab };
if (IS_RELAY) TABS.server = serverTab;

let polls = 0;
let timer = 0;
let hasPolled = false;
/** Why the page is not up to date, if it is not. */
let problem = "";
/** Why the token was refused. Each refusal is a line in the server's terminal, so it is not offered again. */
let lockedBy = "";
let restartNoticed = 0;
let drawn = "";

async function refresh() {
  const number = ++polls;
  clearTimeout(timer);
  if (document.hidden) return;
  const started = performance.now();
  timer = setTimeout(() => show("The server is slow to answer."), SLOW_MS);
  const failure = await poll().then(
    () => "",
    (error) => error.message,
  );
  if (number !== polls) return;
  clearTimeout(timer);
  const rest = failure ? 0 : Math.min(SLOW_MS, REST_FACTOR * (performance.now() - started));
  timer = setTimeout(refresh, Math.max(POLL_MS, rest));
  hasPolled = true;
  show(failure);
}

async function poll() {
  const facts = await get("server");
  if (server.instance && server.instance !== facts.instance)
    [restartNoticed, lockedBy, server.runs] = [Date.now(), "", null];
  Object.assign(server, facts);
  try {
    if (!lockedBy) server.runs = await get(`runs?${new URLSearchParams({ also: place().run })}`);
    if (!lockedBy && IS_RELAY) await loadRelay();
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    [lockedBy, server.runs] = [error.message, null];
  }
  await TABS[place().tab].load(show);
}

function show(newProblem = problem) {
  problem = newProblem;
  const here = place();
  const tab = TABS[here.tab];
  const checked = tab.checked();
  showHeader(here, checked);
  showBanners(here, checked);
  for (const name of Object.keys(TABS)) byId(name).hidden = name !== here.tab || !checked;
  byId("nothing-yet").hidden = Boolean(checked);
  update(byId("nothing-yet"), !checked && standIn(here));
  const version = `${location.hash} ${server.instance} ${server.answers}`;
  if (checked && drawn !== version) {
    drawn = version;
    byId(here.tab).classList.toggle("has-detail", Boolean(tab.chosen?.()));
    tab.draw();
  }
  restoreScroll(Boolean(checked));
  if (checked && tab.chosen) followChoice(byId(here.tab), tab.chosen());
}

/** @param {import("./place.js").Place} here */
const isPaused = (here) => here.tab === "traffic" && here.paused !== "";

/**
 * @param {import("./place.js").Place} here
 * @param {number} [checked]
 */
function showHeader(here, checked) {
  for (const link of byId("tabs").querySelectorAll("a")) {
    link.href = linkTo({ tab: link.dataset.tab });
    link.ariaCurrent = link.dataset.tab === here.tab ? "page" : null;
  }
  update(byId("version"), server.version);
  if (server.relay) document.title = `${server.relay.target} · debug-server`;
  update(byId("traffic-count"), (currentRun()?.entries || "").toLocaleString("en-US"));
  setOptions(byId("run"), (server.runs ?? []).map((run) => run.name).sort(), here.run);
  const states = /** @type {const} */ ([
    [problem, "not live", "bad"],
    [lockedBy, "locked", "warn"],
    [!hasPolled, "connecting", ""],
    [isPaused(here) && checked, "paused", "warn"],
  ]);
  const [, word, tone] = states.find(([holds]) => holds) ?? [true, "live", "good"];
  update(byId("status"), word);
  byId("status").className = `badge ${tone}`;
}

/**
 * @param {import("./place.js").Place} here
 * @param {number} [checked]
 */
function showBanners(here, checked) {
  const age = checked ? `What is shown is from ${clock(checked)}.` : "";
  byId("problem").hidden = !problem;
  update(byId("problem"), problem && `${problem} ${age} The page keeps trying.`);
  byId("unlock").hidden = !lockedBy;
  update(byId("unlock-reason"), lockedBy);
  const dismiss = () => {
    restartNoticed = 0;
    show();
  };
  const resume = action("Resume", () => adjust({ paused: "" }));
  update(
    byId("notices"),
    restartNoticed > 0 && restartNotice(restartNoticed, dismiss),
    isPaused(here) && age !== "" && notice("pause", "warn", `Paused. ${age}`, resume),
    forgottenNotice(),
    variantNotices(refresh),
  );
}

/**
 * What takes the place of a tab that has no data.
 * @param {import("./place.js").Place} here
 */
function standIn({ tab, run: name }) {
  if (lockedBy && tab !== "catalogue")
    return muted("Traffic, calls and verdicts need the token. The catalogue does not.");
  const run = currentRun();
  if (tab === "catalogue" || !server.runs || run?.entries || run?.dropped) return muted("This tab has not loaded yet.");
  const others = server.runs.filter((each) => each.entries).slice(0, 8);
  const links = others.map((each) => element("a", { href: linkTo({ run: each.name }) }, each.name));
  return [
    element("h2", { class: "title" }, `Nothing is recorded under the run “${name}”`),
    ...(IS_RELAY
      ? howToConnect()
      : [
          element("p", {}, "Add this URL to your host and call debug-tool. What the host does appears here at once."),
          endpointField(),
          element("p", { class: "row" }, knownGoodLink()),
        ]),
    links.length > 0 && element("p", { class: "row" }, "Other runs have traffic:", links),
  ];
}

function tryTokenAgain() {
  lockedBy = "";
  refresh();
}

takeTokenFromAddress();
startTheme(byId("theme"));
rememberScroll();
for (const tab of Object.values(TABS)) tab.start();
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  keepToken(field.value);
  field.value = "";
  tryTokenAgain();
};
const runSelect = /** @type {HTMLSelectElement} */ (byId("run"));
runSelect.onchange = () => location.assign(linkTo({ run: runSelect.value }));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId(place().tab).querySelector("input")?.focus();
});
addEventListener("hashchange", () => {
  show();
  refresh();
});
// Another tab may have been given the token.
addEventListener("storage", tryTokenAgain);
document.addEventListener("visibilitychange", refresh);
show();
refresh();
