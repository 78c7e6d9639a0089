import { randomUUID } from 'node:crypto';
import { isObject, type Json, type JsonObject } from '../../base/json.ts';

// JSON.parse rounds an integer above 2^53, which would turn one record's id into another's.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** For structured content with such an integer, a copy in which it is marked text. */
const exactCopies = new WeakMap<object, Json>();

function contentOf({ result }: { readonly result?: unknown }): (Json & object) | undefined {
  const content = isObject(result) ? result.structuredContent : undefined;
  return typeof content === 'object' && content !== null ? content : undefined;
}

/** Remembers the digits of a reply's large integers, for `spell`. */
export function keepDigits(message: JsonObject, line: string): void {
  const content = contentOf(message);
  if (!content || !/[:,[]\s*-?\d{16}/.test(line)) return;
  const marked = line.replace(STRING_OR_NUMBER, (token) => (/^-?\d{16,}$/.test(token) ? `"${MARK}${token}"` : token));
  exactCopies.set(content, contentOf(JSON.parse(marked)) ?? content);
}

/** A message as JSON, with large integers as their server spelt them. */
export function spell(message: object): string {
  const content = contentOf(message);
  const exact = content && exactCopies.get(content);
  if (!exact) return JSON.stringify(message);
  return JSON.stringify(message, (_, value) => (value === content ? exact : value)).replace(MARKED, '$1');
}
