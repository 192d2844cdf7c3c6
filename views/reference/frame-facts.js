// What the view can tell of its own frame, with no message to the host.

import { isObject } from "../common/json-text.js";
import { pause } from "../common/pause.js";
import { abridge } from "./observer.js";

export const PATIENCE_MS = 4200;
const SLACK = 4;

/** @param {() => unknown} attempt */
function works(attempt) {
  try {
    return Boolean(attempt());
  } catch {
    return false;
  }
}

/** The assignment always fails, and Chromium's reason says whether a sandbox is why. */
function isSandboxed() {
  try {
    document.domain = "never.invalid";
  } catch (error) {
    if (/sandbox|suffix/.test(String(error))) return /sandbox/.test(String(error));
  }
  return null;
}

/** @param {import("./main.js").View} view */
export function frameFacts({ bridge, host }) {
  const { locale, timeZone } = host.greeting?.hostContext ?? {};
  let depth = 0;
  for (let frame = /** @type {Window} */ (window); frame !== frame.parent; frame = frame.parent) depth++;
  const policy = /** @type {any} */ (document).featurePolicy;
  const features = ["camera", "microphone", "geolocation", "clipboard-write"];
  return {
    origin,
    parentOrigin: bridge.hostOrigin,
    depth,
    reachesTop: works(() => top?.document),
    sandboxed: isSandboxed(),
    secure: isSecureContext,
    storage: works(() => localStorage),
    validLocale: works(() => typeof locale === "string" && Intl.getCanonicalLocales(locale)),
    validTimeZone: works(() => typeof timeZone === "string" && new Intl.DateTimeFormat("en", { timeZone })),
    features: policy ? features.filter((feature) => policy.allowsFeature(feature)) : null,
  };
}

/** The last dimensions that the frame was seen to have. A host need not announce that its window was resized. */
let fitted = "";

/**
 * The frame's size beside the size that the view asked for, once the host has had time to follow.
 * @param {import("./host.js").Host} host
 * @param {import("./observer.js").Observer} observer
 */
export async function settledSize(host, observer) {
  const began = performance.now();
  /** @type {(wanted: unknown, real: number) => boolean} */
  const fits = (wanted, real) => typeof wanted !== "number" || Math.abs(wanted - real) <= SLACK;
  // A host may put off layout while its tab is hidden.
  while (!document.hidden && performance.now() < began + 2 * PATIENCE_MS) {
    const container = isObject(host.context.containerDimensions) ? host.context.containerDimensions : {};
    // In the other modes the host decides the height, whether or not it says so.
    const isInline = !["fullscreen", "pip"].includes(host.context.displayMode);
    const { height: asked, ms = began } = (isInline && observer.lastSize) || {};
    const height = asked && Math.min(asked, container.maxHeight || Infinity);
    const fixed = JSON.stringify([container.width, container.height]);
    if (fits(container.width, innerWidth) && fits(container.height, innerHeight)) fitted = fixed;
    const hasFitted = fitted === fixed;
    const isSettled = hasFitted && (container.height !== undefined || fits(height, innerHeight));
    if (isSettled || performance.now() > ms + PATIENCE_MS) {
      return { isSettled, hasFitted, asked, width: innerWidth, height: innerHeight, container: abridge(container) };
    }
    await pause(50);
  }
  return null;
}
