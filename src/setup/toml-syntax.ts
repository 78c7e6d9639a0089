import { parse, TomlError } from 'smol-toml';
import { type Json, MAX_DEPTH } from '../base/json.ts';
import { configError, type Member, type Path, type Range, type Syntax, skip } from './syntax.ts';

const TRIVIA = /\s*(?:#[^\n]*\s*)*/y;
const KEY = /[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*'/y;
const DOT = /[ \t]*\.[ \t]*/y;
const STRING = /"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{3,5}|'''[\s\S]*?'{3,5}|"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'/y;
const OTHER_SCALAR = /[^\s,\]}#]+(?: \d[^\s,\]}#]*)?/y;

/** Finds where each key stands, which the parser does not tell. The text is known to be valid. */
class Locator {
  readonly members = new Map<string, Member>();
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
    let table: Path = [];
    while (this.#next() !== undefined) {
      if (this.#take(/\[\[?[ \t]*/y)) {
        table = this.#key().path;
        this.#take(/[ \t]*\]\]?/y);
      } else this.#member(table, false);
    }
  }

  #take(pattern: RegExp): boolean {
    const from = this.#at;
    this.#at = skip(pattern, this.#text, from);
    return this.#at > from;
  }

  #next(): string | undefined {
    this.#take(TRIVIA);
    return this.#text[this.#at];
  }

  #key(): { path: Path; last: Range } {
    const path: string[] = [];
    for (;;) {
      const start = this.#at;
      this.#take(KEY);
      const last = { start, end: this.#at };
      path.push(...Object.keys(parse(`${this.#text.slice(start, last.end)}=0`)));
      if (path.length > MAX_DEPTH) throw new RangeError('too many dots');
      if (!this.#take(DOT)) return { path, last };
    }
  }

  #member(table: Path, commas: boolean): void {
    const start = this.#at;
    const { path, last } = this.#key();
    this.#take(/[ \t]*=[ \t]*/y);
    const whole = [...table, ...path];
    if (whole.length > MAX_DEPTH) throw new RangeError('too many tables');
    this.members.set(JSON.stringify(whole), { key: last, start, commas, ...this.#value(whole) });
  }

  #value(path: Path): Pick<Member, 'value' | 'items'> {
    const start = this.#at;
    const items: Range[] = [];
    if (this.#take(/\[/y)) this.#until(']', () => items.push(this.#value([...path, '[]']).value));
    else if (this.#take(/\{/y)) this.#until('}', () => this.#member(path, true));
    else if (!this.#take(STRING) && !this.#take(OTHER_SCALAR)) throw new Error(`no value at character ${start}`);
    return { value: { start, end: this.#at }, items };
  }

  #until(closer: string, readOne: () => void): void {
    while (this.#next() !== closer) if (!this.#take(/,/y)) readOne();
    this.#at++;
  }
}

function dataOf(text: string, file: string): Json {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' }) as Json;
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    // The rest of the message quotes the file, which may hold tokens.
    const problem = cause.message.split('\n', 1)[0]?.replace(/^Invalid TOML document: /, '');
    throw configError(`${file}:${cause.line}`, `is not valid TOML: ${problem}.`);
  }
}

export const TOML_SYNTAX: Syntax = {
  parse(text, file) {
    const data = dataOf(text, file);
    const { members } = new Locator(text);
    return { data, member: (path) => members.get(JSON.stringify(path)) };
  },
  key: (name) => name,
  assign: ' = ',
  trivia: TRIVIA,
};
