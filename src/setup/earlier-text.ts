// A config holds tokens, and a copy of it would outlive them. So its earlier text is kept as a list of what to take
// from the new one, with only the words that init removed spelt out.

/** Text as it is, or a run of the new text's words. */
export type Piece = string | [from: number, to: number];

const wordsIn = (text: string): string[] => text.match(/[^\s"',=:[\]{}]+|[\s\S]/g) ?? [];

export function piecesOf(earlier: string, now: string): Piece[] {
  const words = wordsIn(now);
  const places = new Map(words.map((word, at) => [word, at]));
  const pieces: Piece[] = [];
  for (const word of wordsIn(earlier)) {
    const [last, at] = [pieces.at(-1), places.get(word)];
    if (Array.isArray(last) && words[last[1]] === word) last[1]++;
    else pieces.push(at === undefined ? word : [at, at + 1]);
  }
  return pieces;
}

export function earlierText(pieces: readonly Piece[], now: string): string {
  const words = wordsIn(now);
  return pieces.map((piece) => (typeof piece === 'string' ? piece : words.slice(...piece).join(''))).join('');
}
