import { codedError, type TidegateError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';

export type Path = readonly string[];

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Where one `key: value` or `key = value` stands in the text. */
export interface Member {
  /** The last part of its key. */
  readonly key: Range;
  /** Before `key` only in a dotted TOML key. */
  readonly start: number;
  readonly value: Range;
  /** The items, if the value is a list. */
  readonly items: readonly Range[];
  /** Commas part it from its neighbours; otherwise line ends do. */
  readonly commas: boolean;
}

export interface Parsed {
  readonly data: Json;
  member(path: Path): Member | undefined;
}

/** A format that clients keep their settings in. */
export interface Syntax {
  /** Throws `invalid_config`, naming the line. */
  parse(text: string, file: string): Parsed;
  key(name: string): string;
  readonly assign: string;
  /** Blanks and comments. Sticky. */
  readonly trivia: RegExp;
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

export const configError = (place: string, problem: string): TidegateError =>
  codedError('invalid_config', `${place}: ${problem}`);

/** Where a sticky pattern's match from `offset` ends, or `offset` if there is none. */
export function skip(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}
