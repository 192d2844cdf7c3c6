/**
 * The local time of day, as every page prints it.
 * @param {Date | number} time
 */
export function clock(time = Date.now()) {
  return new Date(time).toTimeString().slice(0, 8);
}
