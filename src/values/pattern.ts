/** Matches a sequence against a pattern whose stars cover any run. It never backtracks past the latest star. */
function matchRun<T>(
  pattern: ArrayLike<T>,
  items: ArrayLike<T>,
  star: T,
  fits: (wanted: T, item: T) => boolean,
): boolean {
  let [wanted, at, lastStar, resume] = [0, 0, -1, 0];
  while (at < items.length) {
    if (pattern[wanted] === star) {
      lastStar = wanted++;
      resume = at;
    } else if (wanted < pattern.length && fits(pattern[wanted] as T, items[at] as T)) {
      wanted++;
      at++;
    } else if (lastStar >= 0) {
      wanted = lastStar + 1;
      at = ++resume;
    } else return false;
  }
  while (pattern[wanted] === star) wanted++;
  return wanted === pattern.length;
}

/** `*` covers any run of characters. For a given pattern, the time is linear in the text. */
export const wildcard = (pattern: string, text: string): boolean =>
  pattern.includes('*') ? matchRun(pattern, text, '*', (wanted, item) => wanted === item) : pattern === text;

/** `*` stays within a segment, and `**` covers any number of segments. */
export const segmentsMatch = (pattern: readonly string[], path: readonly string[]): boolean =>
  matchRun(pattern, path, '**', wildcard);
