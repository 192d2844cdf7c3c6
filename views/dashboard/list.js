// Lists that change as they are read, without losing the focus, a selection or what is unfolded.

/** @type {WeakMap<Element, {key: string, version: string}>} */
const drawn = new WeakMap();

/**
 * Makes the container show these items. Only those whose version has changed are drawn anew.
 * @template Item
 * @param {HTMLElement} container
 * @param {Item[]} items
 * @param {(item: Item) => [key: unknown, version: unknown]} identify
 * @param {(item: Item) => HTMLElement} draw
 */
export function showItems(container, items, identify, draw) {
  const present = new Map([...container.children].map((node) => [drawn.get(node)?.key, node]));
  /** @type {HTMLElement | undefined} */
  let refocus;
  const wanted = items.map((item) => {
    const [key, version] = identify(item).map(String);
    const old = present.get(key);
    if (old && drawn.get(old)?.version === version) return old;
    const node = draw(item);
    drawn.set(node, { key, version });
    if (old === document.activeElement) refocus = node;
    return node;
  });
  const kept = new Set(wanted);
  for (const node of [...container.children]) if (!kept.has(node)) node.remove();
  let next = container.firstElementChild;
  for (const node of wanted) {
    if (node === next) next = next.nextElementSibling;
    else container.insertBefore(node, next);
  }
  refocus?.focus({ preventScroll: true });
}

/**
 * Marks the row that is on show, and makes it (or else the first) the list's one tab stop.
 * @param {HTMLElement} container
 * @param {string | null} id
 */
export function markCurrent(container, id) {
  const rows = [...container.querySelectorAll("a")];
  const current = rows.find((row) => row.dataset.id === id);
  for (const row of rows) {
    row.ariaCurrent = row === current ? "true" : null;
    row.tabIndex = row === (current ?? rows[0]) ? 0 : -1;
  }
  return current;
}

/**
 * A narrow screen shows the list or the detail, so the focus must follow from one to the other.
 * @param {HTMLElement} section
 * @param {boolean} hasDetail
 */
export function choosePane(section, hasDetail) {
  if (section.classList.contains("has-detail") === hasDetail) return;
  section.classList.toggle("has-detail", hasDetail);
  const [list, detail] = /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll(".list, .detail"));
  if (!matchMedia("(max-width: 799px)").matches) return;
  if (hasDetail) {
    detail.dataset.from = list.querySelector("a[aria-current]")?.getAttribute("href") ?? "";
    detail.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else [...list.querySelectorAll("a")].find((row) => row.getAttribute("href") === detail.dataset.from)?.focus();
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
