/** The local time of day, as the page prints it everywhere. */
export function clock(date = new Date()) {
  return date.toTimeString().slice(0, 8);
}

/** The same, with milliseconds. */
export function preciseClock(date = new Date()) {
  return `${clock(date)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}
