import { DISPLAY_MODES } from "../../common/spec.js";
import { HOST_INFO } from "../client/negotiation.js";

/** @import { Json } from "../values.js" */
/** @import { Layout } from "./layout.js" */

/**
 * @param {Json | undefined} toolInfo
 * @param {Layout} layout
 * @returns {Json}
 */
export function hostContext(toolInfo, layout) {
  return {
    ...(toolInfo && { toolInfo }),
    theme: document.documentElement.dataset.theme,
    styles: { variables: STYLE_VARIABLES },
    displayMode: layout.mode,
    availableDisplayModes: DISPLAY_MODES,
    containerDimensions: layout.dimensions,
    locale: new Intl.DateTimeFormat().resolvedOptions().locale,
    timeZone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
    userAgent: `${HOST_INFO.name}/${HOST_INFO.version}`,
    platform: "web",
    deviceCapabilities: { touch: navigator.maxTouchPoints > 0, hover: matchMedia("(hover: hover)").matches },
    safeAreaInsets: { top: 0, right: 0, bottom: 0, left: 0 },
  };
}

/**
 * @param {Json} before
 * @param {Json} after
 */
export function changedFields(before, after) {
  const changed = Object.entries(after).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key]));
  return Object.fromEntries(changed);
}

/** Every variable of the spec, from this page's own theme. The colours are `light-dark()` pairs. */
function styleVariables() {
  const style = getComputedStyle(document.documentElement);
  const token = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  const [page, text, muted, line, sunken] = ["page", "text", "muted", "line", "sunken"].map(token);
  const [info, danger, success, warning] = ["accent", "bad", "good", "warn"].map(token);
  const tones = { info, danger, success, warning };
  const tints = Object.fromEntries(
    Object.entries(tones).map(([name, colour]) => [name, `color-mix(in srgb, ${colour} 12%, ${page})`]),
  );
  const surfaces = { primary: page, secondary: token("surface"), tertiary: sunken, inverse: text, disabled: sunken };
  const lines = { primary: token("line-strong"), secondary: line, tertiary: sunken, inverse: text, disabled: line };
  const inks = { primary: text, secondary: muted, tertiary: muted, inverse: page, disabled: muted, ghost: muted };
  const sizes = {
    text: { xs: 12, sm: 14, md: 16, lg: 18 },
    heading: { xs: 12, sm: 14, md: 16, lg: 20, xl: 24, "2xl": 28, "3xl": 36 },
  };
  const groups = {
    "color-background": { ...surfaces, ghost: "transparent", ...tints },
    "color-text": { ...inks, ...tones },
    "color-border": { ...lines, ghost: "transparent", ...tones },
    "color-ring": { primary: info, secondary: muted, inverse: page, ...tones },
    font: { sans: token("sans"), mono: token("mono") },
    "font-weight": { normal: "400", medium: "500", semibold: "600", bold: "700" },
    "font-text": typeScale(sizes.text, 1.5),
    "font-heading": typeScale(sizes.heading, 1.25),
    "border-radius": { xs: "2px", sm: "4px", md: "6px", lg: "10px", xl: "14px", full: "9999px" },
    "border-width": { regular: "1px" },
    shadow: { hairline: `0 0 0 1px ${line}`, sm: "0 1px 3px #0002", md: "0 4px 10px #0002", lg: "0 10px 28px #0003" },
  };
  return Object.fromEntries(
    Object.entries(groups).flatMap(([group, members]) =>
      Object.entries(members).map(([name, value]) => [`--${group}-${name}`, value]),
    ),
  );
}

/**
 * @param {Record<string, number>} sizes
 * @param {number} leading
 */
function typeScale(sizes, leading) {
  return Object.fromEntries(
    Object.entries(sizes).flatMap(([name, size]) => [
      [`${name}-size`, `${size}px`],
      [`${name}-line-height`, `${Math.round(size * leading)}px`],
    ]),
  );
}

const STYLE_VARIABLES = styleVariables();
