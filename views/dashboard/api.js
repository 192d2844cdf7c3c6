// The token lives in localStorage, which unlike a cookie is not shared with other ports, such as the sandbox's.
const TOKEN = "debug-server-token";
const TIMEOUT_MS = 60_000;

/** A token that the server has not accepted yet. A wrong link must not replace the one that works. */
let offered = "";

/** The server's refusal; with status 0, no answer at all. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} typed the token, or a link that has it */
export function keepToken(typed) {
  const inLink = URL.canParse(typed) && new URL(typed).searchParams.get("token");
  offered = inLink || typed.trim();
}

/** Moves the token out of the address, where it could be seen, copied or bookmarked. */
export function takeTokenFromAddress() {
  if (!new URLSearchParams(location.search).has("token")) return;
  keepToken(location.href);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, "The server does not answer.");
}

/**
 * @param {string} path under `/api/`
 * @returns {Promise<Response>}
 */
export async function send(path, method = "GET") {
  const token = offered || localStorage.getItem(TOKEN);
  const utf8 = token && String.fromCharCode(...new TextEncoder().encode(token));
  const headers = new Headers(utf8 ? { authorization: `Bearer ${utf8}` } : {});
  const response = await fetch(`api/${path}`, { method, headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    noAnswer,
  );
  if (response.ok && path.startsWith("runs") && token === offered) localStorage.setItem(TOKEN, offered);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error?.message ?? error ?? `The server answered ${response.status}.`);
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function get(path) {
  return (await send(path)).json().catch(noAnswer);
}

/**
 * @param {string} run
 * @param {string} rest
 */
export function ofRun(run, rest) {
  return `runs/${encodeURIComponent(run)}/${rest}`;
}
