// What the view can tell of its own frame, with no message to the host.

export const PATIENCE_MS = 4200;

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
