// The theme's tone for each word of a report.

/** @type {Record<string, string>} gravest first */
export const VERDICT_TONES = {
  fail: "bad",
  error: "bad",
  warn: "warn",
  pass: "good",
  info: "info",
  "not-observed": "",
  "not-applicable": "",
};

/** @type {Record<string, string>} */
export const CHANGE_TONES = { intact: "good", changed: "bad", dropped: "bad", added: "warn" };
