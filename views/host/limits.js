export const LIMITS = {
  /** A request with no reply and no progress for this long is cancelled; the page's `timeout` parameter changes it. */
  requestSeconds: 60,
  /** Progress cannot keep a request alive past this. */
  longestRequestSeconds: 660,
  /** For the first request of a connection, unless the address gives a `timeout`. */
  greetingSeconds: 15,
  /** For `initialize`, after the server has had all that time and said nothing. */
  fallbackSeconds: 5,
  discoverSeconds: 20,
  sandboxSeconds: 20,
  handshakeSeconds: 10,
  teardownSeconds: 3,
  viewToolSeconds: 30,
  replyCharacters: 256 * 2 ** 20,
  nesting: 1000,
  pages: 200,
  inputRounds: 8,
  addressCharacters: 4000,
  policyCharacters: 16_000,
  viewHeight: 4000,
  viewStateBytes: 65_536,
  viewTools: 50,
  viewToolResultCharacters: 10_000_000,
  viewRequestsInFlight: 64,
  openQuestions: 4,
  logEntries: 500,
  logEntryCharacters: 100_000,
  notices: 40,
  messages: 100,
};
