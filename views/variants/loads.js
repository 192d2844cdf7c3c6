// Watches the loads in loads.html. It runs before them, so that it misses no event.
{
  /** @type {Record<string, string>} */
  const KINDS = { img: "image", connect: "fetch" };
  /** @type {Record<string, string>} */
  const WORDS = { loaded: "loaded", blocked: "blocked by the CSP", failed: "failed, but not by the CSP" };
  // A blocked load fires its error event and its violation in either order.
  const VIOLATION_GRACE_MS = 500;

  /**
   * @param {string | undefined} kind
   * @param {"loaded" | "blocked" | "failed"} outcome
   */
  const settle = (kind, outcome) => {
    const row = /** @type {HTMLElement | null} */ (document.querySelector(`[data-load="${kind}"]`));
    if (!row || row.dataset.outcome === "loaded" || row.dataset.outcome === "blocked") return;
    const { expected } = row.dataset;
    const tone = outcome === "failed" || expected === "loaded" ? "warn" : "bad";
    const cell = /** @type {HTMLElement} */ (row.lastElementChild);
    row.dataset.outcome = outcome;
    cell.textContent = WORDS[outcome];
    cell.className = outcome === expected ? "good" : expected === "either" && outcome !== "failed" ? "info" : tone;
    dispatchEvent(new CustomEvent("debug-server:load", { detail: { kind, outcome, expected } }));
  };
  const fail = (/** @type {string | undefined} */ kind) => setTimeout(settle, VIOLATION_GRACE_MS, kind, "failed");
  const kindOf = (/** @type {Event} */ event) => /** @type {HTMLElement} */ (event.target).dataset?.kind;

  document.addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI, disposition }) => {
    const { origin } = new URL(document.getElementById("loads")?.dataset.origin ?? "about:blank");
    if (disposition !== "enforce" || !`${blockedURI}/`.startsWith(`${origin}/`)) return;
    const [subject] = effectiveDirective.split("-");
    settle(KINDS[subject] ?? subject, "blocked");
  });
  for (const type of ["load", "loadedmetadata"]) {
    document.addEventListener(type, (event) => settle(kindOf(event), "loaded"), true);
  }
  document.addEventListener("error", (event) => fail(kindOf(event)), true);
  // A blocked frame fires `load` too, so the framed page speaks for itself.
  addEventListener("message", ({ data }) => data?.debugServerProbe === "frame" && settle("frame", "loaded"));

  const watchLoad = (/** @type {string} */ kind, /** @type {Promise<unknown>} */ load) =>
    load.then(
      () => settle(kind, "loaded"),
      () => fail(kind),
    );
  const watchBase = (/** @type {string} */ href) => {
    if (!document.querySelector('[data-load="base"]')) return;
    const base = Object.assign(document.createElement("base"), { href });
    // Only the first one counts, and a host may have added its own.
    document.head.prepend(base);
    if (document.baseURI === new URL(href).href) settle("base", "loaded");
    else fail("base");
    base.remove();
  };
  Object.assign(globalThis, { watchLoad, watchBase });
}
