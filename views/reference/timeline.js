import { badge, element } from "../common/dom.js";
import { brief, count } from "../common/json-text.js";
import { jsonView } from "../common/json-view.js";
import { matcher } from "./message-filter.js";
import { PROBE_KEY } from "./observer.js";
import { copyJson, lengthOf, muted, row, stack } from "./parts.js";

/** @typedef {import("./message-log.js").Entry} Entry */

const DIRECTIONS = { in: ["↓", "From the host"], out: ["↑", "To the host"], ignored: ["×", "Ignored"] };

/** @param {import("./message-log.js").MessageLog} log */
export function timelinePanel(log) {
  /** @type {Map<Entry, HTMLElement>} */
  const rows = new Map();
  /** @type {Set<unknown>} */
  const probeIds = new Set();
  const probes = element("input", { type: "checkbox", onchange: filter });
  const search = element("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: filter });
  const direction = element(
    "select",
    { "aria-label": "Direction", onchange: filter },
    element("option", { value: "" }, "All"),
    Object.entries(DIRECTIONS).map(([value, [, name]]) => element("option", { value }, name)),
  );
  // Its height is fixed, or each size-changed row would change the size again.
  const list = element("div", { class: "timeline" });
  const tally = element("p", { class: "muted tally" });
  let isFound = matcher("");

  // It keeps the newest row in sight, unless the user has scrolled up or opened one.
  let following = true;
  const isInUse = () => !getSelection()?.isCollapsed && list.contains(getSelection()?.anchorNode ?? null);
  const follow = () => following && !isInUse() && list.scrollTo(0, list.scrollHeight);
  let lastTop = 0;
  list.onscroll = () => {
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 4;
    following = atEnd || (following && list.scrollTop >= lastTop);
    lastTop = list.scrollTop;
  };
  for (const type of ["click", "keydown"]) list.addEventListener(type, () => (following = false));
  new ResizeObserver(follow).observe(list);

  /** @param {Entry} entry */
  const isProbe = ({ direction, message, replyTo }) =>
    direction === (replyTo ? "in" : "out") && probeIds.has(message?.id);
  /** @param {Entry} entry */
  const matches = (entry) =>
    (probes.checked || search.value.trim() || !isProbe(entry)) &&
    [entry.direction, ""].includes(direction.value) &&
    isFound(
      entry,
      labelsOf(entry, isProbe(entry)).map(([label]) => label),
    );
  const shown = () => log.entries.filter((entry) => !rows.get(entry)?.hidden);

  function filter() {
    isFound = matcher(search.value);
    for (const [entry, node] of rows) node.hidden = !matches(entry);
    showTally();
  }

  function showTally() {
    const dropped = log.dropped ? `; ${log.dropped} older dropped` : "";
    tally.textContent = `${shown().length.toLocaleString("en-US")} of ${count(rows.size, "message")}${dropped}`;
  }

  log.subscribe((entry) => {
    if (entry.direction === "out" && entry.message?.params?._meta?.[PROBE_KEY]) probeIds.add(entry.message.id);
    const node = list.appendChild(entryView(entry, isProbe(entry)));
    node.hidden = !matches(entry);
    rows.set(entry, node);
    for (const [old, oldNode] of rows) {
      if (old === log.entries[0]) break;
      const { scrollTop, scrollHeight } = list;
      oldNode.remove();
      if (!following) lastTop = list.scrollTop = scrollTop - (scrollHeight - list.scrollHeight);
      rows.delete(old);
    }
    showTally();
    requestAnimationFrame(follow);
  });

  const exported = () => ({
    entries: shown().map(({ text: _text, note, replyTo, ...facts }) => ({
      ...facts,
      ...(note && { note }),
      ...(replyTo && { replyTo }),
    })),
    dropped: log.dropped,
  });
  // The view's probes would bury the host's own messages, and some are meant to be refused.
  const showProbes = element("label", { class: "row muted push" }, probes, "Show the view's probes");
  return stack(row(search, direction, copyJson(exported, "Copy as JSON")), list, row(tally, showProbes));
}

/**
 * The badges of a row, each with its tone.
 * @param {Entry} entry
 * @param {boolean} isProbe
 */
function labelsOf({ message, replyTo, note }, isProbe) {
  const failed = replyTo && message.error;
  const labels = [
    [isProbe && "probe", "info"],
    [replyTo && (failed ? "error" : "reply"), failed && !isProbe ? "bad" : ""],
    [note, "warn"],
  ];
  return /** @type {[string, string][]} */ (labels.filter(([label]) => label));
}

/**
 * @param {Entry} entry
 * @param {boolean} isProbe
 */
function entryView(entry, isProbe) {
  const { ms, direction, origin, message, text, replyTo } = entry;
  const [arrow, meaning] = DIRECTIONS[direction];
  const payload = replyTo ? (message.error ?? message.result) : message?.method ? message.params : message;
  const summary = element(
    "summary",
    {},
    element("time", {}, (ms / 1000).toFixed(3)),
    element("span", { class: "arrow", role: "img", "aria-label": meaning, title: meaning }, arrow),
    element("b", {}, brief(replyTo || (message?.method ?? ""), 80)),
    labelsOf(entry, isProbe).map((label) => badge(...label)),
    element("span", { class: "preview" }, payload !== undefined && brief(payload, 120)),
  );
  const fill = () => {
    if (node.children.length > 1) return;
    const facts = muted(`${direction === "out" ? "to" : "from"} ${origin} · ${lengthOf(text)}`);
    node.append(
      stack(
        row(
          facts,
          copyJson(() => message),
        ),
        jsonView(message, { open: 3 }),
      ),
    );
  };
  const node = element("details", { "data-direction": direction, ontoggle: fill }, summary);
  return node;
}
