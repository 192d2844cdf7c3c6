import { element } from "../common/dom.js";
import { brief, isObject } from "../common/json-text.js";

const STYLE_VARIABLE = /^--(color|font|border|shadow)-/;

/**
 * Takes on the host's theme, style variables, fonts and safe area.
 * @param {import("./host.js").Host} host
 */
export function followHostStyle(host) {
  const root = document.documentElement;
  const fonts = document.head.appendChild(element("style"));
  host.subscribe(() => {
    const { theme, styles, safeAreaInsets } = host.context;
    root.dataset.theme = brief(theme ?? "");
    root.style.cssText = "";
    for (const [name, value] of Object.entries(isObject(styles?.variables) ? styles.variables : {})) {
      if (STYLE_VARIABLE.test(name) && typeof value === "string") root.style.setProperty(name, value);
    }
    const css = typeof styles?.css?.fonts === "string" ? styles.css.fonts : "";
    if (fonts.textContent !== css) fonts.textContent = css;
    const insets = ["top", "right", "bottom", "left"].map((side) => safeAreaInsets?.[side]);
    document.body.style.padding = insets.map((inset) => `${Number.isFinite(inset) ? inset : 0}px`).join(" ");
  });
}
