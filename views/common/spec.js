// Names and numbers that the specifications fix.

export const APPS_VERSION = "2026-01-26";
export const DISPLAY_MODES = ["inline", "fullscreen", "pip"];
/** Methods that start with this pass between a host and its sandbox proxy, and never reach a view. */
export const SANDBOX_PREFIX = "ui/notifications/sandbox-";

export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
