import { type Json, type JsonObject, snapshot, tryParse } from './json.ts';
import { normalised, shorten } from './text.ts';

// Where two readers of the same JSON can differ.

/** The object or list that a string holds as JSON, however often it was encoded, and its last text. */
export function decodedStructure(text: string): { value: Json; text: string } | undefined {
  const value = /^\s*["[{]/.test(text) ? tryParse(text.trim()) : undefined;
  if (typeof value === 'string') return decodedStructure(value);
  return value === undefined ? undefined : { value: snapshot(value, 'args'), text };
}

// No JSON string spans lines, so a stray quote on one line cannot hide a string on the next.
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/g;
const MAX_DECODINGS = 8;

/** A text, then its JSON strings with their escapes undone, then theirs. Undefined if that goes on too long. */
export function decodings(text: string, room = MAX_DECODINGS): string[] | undefined {
  const escaped = text.includes('\\') ? text.match(STRING)?.filter((literal) => literal.includes('\\')) : undefined;
  const decoded = escaped?.flatMap((literal) => tryParse(literal) ?? []).join('\n');
  if (!decoded) return [text];
  const rest = room > 0 ? decodings(decoded, room - 1) : undefined;
  return rest && [text, ...rest];
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

/** What JSON.parse hides in valid JSON: a repeated key and, if asked, an integer that it rounds. */
export function lostInParsing(text: string, { integers = false } = {}): string | undefined {
  const token = /["{}]|-?\d[\d.eE+-]*/g;
  const colon = /\s*:/y;
  const open: Set<string>[] = [];
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found] = match;
    if (found === '{') open.push(new Set());
    else if (found === '}') open.pop();
    else if (found === '"') {
      token.lastIndex = colon.lastIndex = endOfString(text, match.index);
      if (!colon.test(text)) continue;
      const key: string = JSON.parse(text.slice(match.index, token.lastIndex));
      if (open.at(-1)?.has(key)) return `the key ${JSON.stringify(shorten(key, 60))} is given twice`;
      open.at(-1)?.add(key);
    } else if (integers && /^-?\d{16,}$/.test(found) && String(Number(found)) !== found) {
      return `the number ${shorten(found, 40)} cannot be passed on exactly`;
    }
  }
  return undefined;
}

/** Go, .NET and Java can match keys whatever their case, which takes in the long s, the Kelvin sign and the dotted I. */
export const foldKey = (key: string): string =>
  (/^[ -~]*$/.test(key) ? key : normalised(key, 'NFKC').toLowerCase().replaceAll('i\u0307', 'i')).toUpperCase();

/** A key that is none of these names, but that a server could take for one. */
export function lookalikeKey(object: JsonObject, names: readonly string[]): string | undefined {
  const others = Object.keys(object).filter((key) => !names.includes(key));
  const folded = new Set(others.length > 0 ? names.map(foldKey) : []);
  return folded.size > 0 ? others.find((key) => folded.has(foldKey(key))) : undefined;
}
