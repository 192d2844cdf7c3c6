import { byId, element } from "../common/dom.js";

/** @type {{tab: HTMLElement, panel: HTMLElement}[]} */
const pages = [];

/**
 * Adds a tab and its panel. The first one added is on show.
 * @param {string} name the panel's element id
 * @param {import("../common/dom.js").Child | import("../common/dom.js").Child[]} title
 * @param {Node} content
 */
export function addPanel(name, title, content) {
  const index = pages.length;
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % pages.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    pages.at(next)?.tab.click();
    pages.at(next)?.tab.focus();
  };
  const tab = element(
    "button",
    { type: "button", role: "tab", id: `tab-${name}`, "aria-controls": name, onclick: () => select(index), onkeydown },
    title,
  );
  const panel = element("section", { role: "tabpanel", id: name, "aria-labelledby": tab.id }, content);
  pages.push({ tab, panel });
  byId("tabs").append(tab);
  byId("panels").append(panel);
  select(
    Math.max(
      0,
      pages.findIndex((page) => page.tab.ariaSelected === "true"),
    ),
  );
}

/** @param {number} chosen */
function select(chosen) {
  pages.forEach(({ tab, panel }, index) => {
    tab.ariaSelected = String(index === chosen);
    tab.tabIndex = index === chosen ? 0 : -1;
    panel.hidden = index !== chosen;
  });
}
