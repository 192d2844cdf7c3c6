// Places in a view's code, as its author would count them.

/** @typedef {{file: string, line: number, column: number, excerpt: string}} Place `file` is "" for the document */

const EXCERPT_CHARACTERS = 120;
const MOST_PADDING = 20_000_000;
const MOST_FRAMES = 12;
const FRAME = /([^\s(@]+):(\d+):(\d+)\)?$/;
// What browsers call the file of a script in a written document.
const OWN_FILES = ["", "<anonymous>", "about", location.href, location.href.split("?")[0]];

export class Source {
  /** @param {string} html */
  constructor(html) {
    // The parser does the same to line ends.
    this.html = html.replace(/\r\n?/g, "\n");
    this.lines = this.html.split("\n");
  }

  /**
   * The document with blank space at the start of each inline script, which moves its code to its own line and column.
   * That is for browsers that number the lines of a written document from the start of each script.
   */
  padded() {
    const parsed = new DOMParser().parseFromString(this.html, "text/html");
    // A policy of the document's own may name its scripts by their hashes.
    if (parsed.querySelector('meta[http-equiv="content-security-policy" i][content*="\'sha"]')) return this.html;
    let [padded, done, line] = ["", 0, 0];
    for (const { textContent: code, type } of parsed.querySelectorAll("script")) {
      const start = code ? this.html.indexOf(`>${code}`, done) + 1 : 0;
      if (!start || !/^$|module|script/i.test(type) || code?.startsWith("#!")) continue;
      if (padded.length > this.html.length + MOST_PADDING) break;
      const before = this.html.slice(done, start);
      line += before.split("\n").length - 1;
      padded += before + "\n".repeat(line) + " ".repeat(start - 1 - this.html.lastIndexOf("\n", start - 1));
      done = start;
    }
    return padded + this.html.slice(done);
  }

  /**
   * @param {string} file
   * @param {number} line
   * @param {number} column
   * @returns {Place}
   */
  place(file, line, column) {
    const isOwn = OWN_FILES.includes(file);
    const start = Math.max(0, column - 1 - EXCERPT_CHARACTERS / 2);
    const code = isOwn ? (this.lines[line - 1] ?? "") : "";
    let excerpt = code.slice(start, start + EXCERPT_CHARACTERS);
    // Half of a secret could not be recognised and hidden later, so no word is cut.
    if (start > 0) excerpt = excerpt.replace(/^[\w.+/=~-]+/, "");
    if (start + EXCERPT_CHARACTERS < code.length) excerpt = excerpt.replace(/[\w.+/=~-]+$/, "");
    return { file: isOwn ? "" : file, line, column, excerpt: excerpt.trim() };
  }

  /**
   * A stack without its message, and the place where it starts.
   * @param {unknown} stack
   * @param {number} [skipped] how many frames at its top are not the view's
   * @returns {Partial<Place> & {stack: string}}
   */
  trace(stack, skipped = 0) {
    const lines = typeof stack === "string" ? stack.split("\n") : [];
    const frames = lines.filter((line) => /^\s+at |@/.test(line) && FRAME.test(line)).slice(skipped);
    const [, file, line, column] = FRAME.exec(frames[0] ?? "") ?? [];
    return {
      ...(file && this.place(file, Number(line), Number(column))),
      stack: frames
        .slice(0, MOST_FRAMES)
        .map((frame) =>
          frame.trim().replace(/[^\s(@]+(?=:\d+:\d+\)?$)/, (name) => (OWN_FILES.includes(name) ? "view" : name)),
        )
        .join("\n"),
    };
  }
}

/**
 * Whether this browser numbers a written script's lines from the script's start, as Chromium does.
 * @param {Window} blank a frame that has not yet been given its document
 */
export function numbersEachScript(blank) {
  let line = 0;
  blank.document.open();
  blank.addEventListener("error", (event) => {
    line = event.lineno;
    event.preventDefault();
  });
  blank.document.write("<!doctype html>\n\n<script>throw 0</script>");
  blank.document.close();
  return line === 1;
}
