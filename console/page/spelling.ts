// Splits outside text into what can be shown as it is and what has to be spelt out.

export interface Piece {
  readonly kind: 'plain' | 'hidden' | 'lookalike' | 'blank';
  readonly text: string;
}

/** Controls, direction marks, blanks other than a space, and accents stacked high enough to cover the next line. */
const HIDDEN = /((?:(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{3})\p{M})+)/u;
const ASCII_TWIN =
  /((?:(?![ -~])[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\p{sc=Lisu}\p{sc=Inherited}\u2010\u2011\u2024\u2044\u2100-\u214f\u2215\u2460-\u24ff\uff0d-\uff20\u{1d400}-\u{1d7ff}])+)/u;
const ADDRESS = /@|:\/\/|[\p{L}\p{M}\d][.\u2024\u3002\uff0e][\p{sc=Latin}\p{sc=Cyrillic}]/u;
const FOREIGN_TO_LATIN = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\p{sc=Lisu}]/u;

export const isPlain = (text: string): boolean => /^[ -~]*$/.test(text);

const codePoint = (letter: string): string => `U+${letter.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;

/** A run of one character is counted, so that padding cannot push the rest out of sight. */
export function codePoints(text: string): string {
  const runs: { letter: string; times: number }[] = [];
  for (const letter of text) {
    const last = runs.at(-1);
    if (last?.letter === letter) last.times++;
    else runs.push({ letter, times: 1 });
  }
  return runs.map(({ letter, times }) => codePoint(letter) + (times > 1 ? `×${times}` : '')).join(' ');
}

/** The whole text in ASCII, as the terminal spells a doubtful value. */
export const speltOut = (text: string): string =>
  text.replace(/[^ -~]/gu, (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);

/** Prose in any language is left alone: only an address, or a word that mixes alphabets, can pass for another. */
const canDeceive = (word: string): boolean =>
  ADDRESS.test(word) || (/[a-z]/i.test(word) && FOREIGN_TO_LATIN.test(word));

/** `pattern` has one group, so its matches land at the odd places. */
const split = (text: string, pattern: RegExp, kind: Piece['kind'], rest: (text: string) => Piece[]): Piece[] =>
  text.split(pattern).flatMap((part, at) => (part === '' ? [] : at % 2 ? [{ kind, text: part }] : rest(part)));

const plain = (text: string): Piece[] => [{ kind: 'plain', text }];

function piecesOfWord(word: string): Piece[] {
  if (isPlain(word)) return plain(word);
  const shown = canDeceive(word) ? (text: string) => split(text, ASCII_TWIN, 'lookalike', plain) : plain;
  return split(word, HIDDEN, 'hidden', shown);
}

/** Joined, the pieces give the text back. */
export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  for (const piece of split(text, /([\n\t])/, 'blank', (line) => line.split(/(?<= )/).flatMap(piecesOfWord))) {
    const last = pieces.at(-1);
    if (last?.kind === 'plain' && piece.kind === 'plain')
      pieces[pieces.length - 1] = { ...last, text: last.text + piece.text };
    else pieces.push(piece);
  }
  return pieces;
}
