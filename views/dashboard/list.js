// Lists that change as they are read.

export const isNarrow = () => matchMedia("(max-width: 799px)").matches;

/**
 * The keys of the rows that the reader is at, which newer rows must not push off the list.
 * @param {HTMLElement} container
 */
export function rowsBeingRead(container) {
  const rows = /** @type {HTMLElement[]} */ ([...container.children]);
  const isScrolled = [document.documentElement, container.closest(".list, main")].some((each) => each?.scrollTop);
  const selection = getSelection();
  /** @param {HTMLElement} row */
  const isRead = (row) => {
    const { top, bottom } = row.getBoundingClientRect();
    const isSelected = selection?.type === "Range" && selection.containsNode(row, true);
    return (isScrolled && bottom > 0 && top < innerHeight) || row.contains(document.activeElement) || isSelected;
  };
  return rows
    .filter(isRead)
    .map((row) => Number(row.dataset.key))
    .filter(Boolean);
}

/**
 * The attributes of a row. The current row, or else the first, is the list's one tab stop.
 * @param {string | number} id
 * @param {string} current
 * @param {string | number | undefined} tabStop
 */
export function rowAttributes(id, current, tabStop) {
  return { "data-key": id, "aria-current": String(id) === current && "true", tabindex: id === tabStop ? 0 : -1 };
}

/**
 * Brings a newly chosen row into sight. A narrow screen shows the list or the detail, so there the focus follows.
 * @param {HTMLElement} section
 * @param {string} chosen the key of the row whose detail is on show
 */
export function followChoice(section, chosen) {
  const [list, detail] = /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll(".list, .detail"));
  const { dataset } = section;
  const before = dataset.chosen;
  /** @param {string | undefined} key */
  const row = (key) => [...list.querySelectorAll("a")].find((each) => each.dataset.key === key);
  if (before !== chosen) {
    Object.assign(dataset, { chosen, reached: "" });
    if (before !== undefined) detail.scrollTop = 0;
    if (isNarrow()) (chosen ? detail : row(before))?.focus({ preventScroll: chosen !== "" });
  }
  // A link may name a row that comes only with the next poll.
  if (isNarrow() || dataset.reached === chosen || !row(chosen)) return;
  dataset.reached = chosen;
  row(chosen)?.scrollIntoView({ block: "nearest" });
}

/**
 * Arrow keys move through the rows, and from the search field into them.
 * @param {HTMLElement} container
 * @param {HTMLElement} search
 */
export function moveByKeys(container, search) {
  container.addEventListener("keydown", (event) => {
    const rows = [...container.querySelectorAll("a")];
    const at = rows.indexOf(/** @type {HTMLAnchorElement} */ (event.target));
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    (to < 0 ? search : rows[to])?.focus();
  });
  search.addEventListener("keydown", (event) => {
    const first = container.querySelector("a");
    if (event.key === "ArrowDown") {
      event.preventDefault();
      first?.focus();
    } else if (event.key === "Enter") first?.click();
  });
}

/**
 * Whether the text holds every word of the query, in any letter case.
 * @param {string} query
 */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
}
