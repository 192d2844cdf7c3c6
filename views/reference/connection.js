// What the view knows of its way to the server. An error looks the same whether the host or the server is at fault.

const OWN_REFUSAL = /^(A|The type) view-report /;

export class Connection {
  /** The errors of the last tool call and of the last read. Empty if it worked. */
  refusals = { call: "", read: "" };
  hasCalled = false;
  hasRead = false;
  isUndeclared = false;

  /** @param {string} refusal */
  noteCall(refusal) {
    this.refusals.call = refusal;
    this.hasCalled ||= !refusal;
  }

  /** @param {string} refusal */
  noteRead(refusal) {
    this.refusals.read = refusal;
    this.hasRead ||= !refusal;
  }

  /** Whether reads worked and no longer do, as when the server has stopped. */
  get isLost() {
    return this.hasRead && Boolean(this.refusals.read);
  }

  /** Why the last report did not reach the server. */
  get callProblem() {
    const { call, read } = this.refusals;
    if (this.isUndeclared) return "The host does not declare serverTools, so the view sends no report.";
    if (OWN_REFUSAL.test(call)) return `The server did not accept the view's report: ${call}`;
    if (this.hasRead && !read) return `The server answers reads, but the view's tool call failed: “${call}”.`;
    return this.#unreachable(call);
  }

  /** Why the server has not said what it sent. */
  get readProblem() {
    const { call, read } = this.refusals;
    if (!read) return "waiting for the server to say what it sent.";
    if (this.hasCalled && !call && !this.hasRead) return `the view's read failed: “${read}”.`;
    return this.#unreachable(read).replace("T", "t");
  }

  /** @param {string} error */
  #unreachable(error) {
    if (this.isLost) return `The server no longer answers. It may have stopped or restarted. The error: “${error}”`;
    return `The view cannot reach the server. It may have stopped, or the host may not pass on this request. The error: “${error}”`;
  }
}
