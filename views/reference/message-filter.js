// Finds messages by any text that the timeline shows or copies.

const LONGEST_QUERY = 2000;
// Copied JSON is indented, and the tree shows keys with no quotes and text with no escapes.
const GAP = String.raw`(?:\\[nrt"]|[\s"])*`;

/**
 * @param {string} query
 * @returns {(entry: import("./message-log.js").Entry, labels: string[]) => boolean}
 */
export function matcher(query) {
  const words = query.slice(0, LONGEST_QUERY).match(/[{}[\]:,]|[^\s"{}[\]:,]+/g) ?? [];
  const pattern = new RegExp(words.map((word) => word.replace(/\W/g, "\\$&")).join(GAP), "i");
  // Every exported row has the keys "message" and "origin", so they are searched only for a piece of JSON.
  const isJson = query.includes('"');
  return ({ ms, direction, origin, text, note, replyTo }, labels) => {
    const [start, end] = [
      { ms, direction, origin },
      { note: note || undefined, replyTo: replyTo || undefined },
    ].map((facts) => JSON.stringify(facts).slice(1, -1));
    const exported = isJson ? `{${start},"message":${text}${end && ","}${end}}` : text;
    return [[replyTo, ...labels].join(" "), exported].some((each) => pattern.test(each));
  };
}
