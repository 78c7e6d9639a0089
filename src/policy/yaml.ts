import {
  type Alias,
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { messageOf, TidegateError } from '../base/errors.ts';
import { isObject, type Json, type JsonObject, MAX_CHARACTERS } from '../base/json.ts';
import { type Key, Place, policyError, quote } from './place.ts';

const MAX_VALUES = 500_000;
const MAX_NESTING = 32;

const STAR_ADVICE = 'Put a value that starts with * in quotes.';
const ADVICE: Partial<Record<YAMLError['code'], string>> = {
  BAD_ALIAS: STAR_ADVICE,
  BAD_INDENT: 'Line it up with its neighbours, and close every bracket above it.',
  BAD_SCALAR_START: 'Put the value in quotes.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in quotes.',
  MULTILINE_IMPLICIT_KEY: 'Look for a missing colon. A comment starts with #.',
  TAB_AS_INDENT: 'Indent with spaces.',
};

/** Turns YAML nodes into JSON. The library's own conversion keeps no lines and does not bound merge keys. */
class Reader {
  readonly #file: string;
  readonly #counter: LineCounter;
  readonly #targets = new Map<Alias, Node | undefined>();
  readonly #lines = new WeakMap<object, Map<Key, number>>();
  #values = 0;
  #characters = 0;

  constructor(file: string, counter: LineCounter, root: Node) {
    this.#file = file;
    this.#counter = counter;
    const anchors = new Map<string, Node>();
    visit(root, {
      Node: (_key, node) => {
        if (isAlias(node)) this.#targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  locate(root: Json, path: readonly Key[]): number {
    let [value, line]: [Json | undefined, number] = [root, 1];
    for (const key of path) {
      const found: number | undefined = value && typeof value === 'object' ? this.#lineAt(value, key) : undefined;
      if (found === undefined) break;
      [value, line] = [(value as JsonObject)[key], found];
    }
    return line;
  }

  read(node: unknown, depth: number): Json {
    if (++this.#values > MAX_VALUES) throw this.#error(node, `the file expands to more than ${MAX_VALUES} values.`);
    if (depth > MAX_NESTING) throw this.#error(node, `nested deeper than ${MAX_NESTING} levels, or refers to itself.`);
    if (isAlias(node)) {
      const target = this.#targets.get(node);
      if (!target) throw this.#error(node, `no anchor ${quote(node.source)} comes before this. ${STAR_ADVICE}`);
      return this.read(target, depth + 1);
    }
    if (isMap(node)) return this.#mapping(node, depth);
    if (isSeq(node)) {
      const list = node.items.map((item) => this.read(item, depth + 1));
      this.#lines.set(list, new Map(node.items.map((item, index) => [index, this.#lineOf(item)])));
      return list;
    }
    if (!isScalar(node)) return null;
    this.#countText(node);
    return node.value as Json;
  }

  #countText(node: Scalar): void {
    this.#characters += node.source?.length ?? 0;
    if (this.#characters <= MAX_CHARACTERS) return;
    throw this.#error(node, `the file expands to more than ${MAX_CHARACTERS} characters.`);
  }

  #mapping(node: YAMLMap, depth: number): JsonObject {
    const values = new Map<string, Json>();
    const lines = new Map<Key, number>();
    for (const { key, value } of node.items) {
      if (!isScalar(key)) throw this.#error(key ?? node, `a key must be plain text. ${STAR_ADVICE}`);
      this.#countText(key);
      const name = key.source ?? String(key.value);
      if (values.has(name)) throw this.#error(key, `the key ${quote(name)} appears twice. Keep one.`);
      values.set(name, this.read(value, depth + 1));
      lines.set(name, this.#lineOf(key));
    }
    const merged = values.has('<<') ? [values.get('<<')].flat() : [];
    values.delete('<<');
    for (const base of merged) {
      if (!isObject(base)) throw this.#error(node, '<< merges a mapping or a list of mappings.');
      for (const [name, value] of Object.entries(base).filter(([inherited]) => !values.has(inherited))) {
        values.set(name, value);
        lines.set(name, this.#lineAt(base, name) ?? this.#lineOf(node));
      }
    }
    const mapping = Object.fromEntries(values);
    this.#lines.set(mapping, lines);
    return mapping;
  }

  #lineAt(parent: object, key: Key): number | undefined {
    return this.#lines.get(parent)?.get(key);
  }

  #lineOf(node: unknown): number {
    return this.#counter.linePos((node as Node | null)?.range?.[0] ?? 0).line;
  }

  #error(node: unknown, problem: string): TidegateError {
    return policyError(`${this.#file}:${this.#lineOf(node)}`, problem);
  }
}

/** Stops at once where the text nests too deeply: the library would exhaust the stack, which can abort the process. */
function* tokensIn(text: string, lineCounter: LineCounter, where: (offset: number) => string): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length <= 2 * MAX_NESTING) continue;
    throw policyError(where(parser.offset), `nested deeper than ${MAX_NESTING} levels.`);
  }
  yield* parser.end();
}

function parse(text: string, file: string): { data: Json; place: Place } {
  if (text.trimStart().startsWith('```'))
    throw policyError(`${file}:1`, 'remove the Markdown fence around the policy.');
  const lineCounter = new LineCounter();
  const where = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const options = { uniqueKeys: false, schema: 'core', merge: false, resolveKnownTags: false };
  const documents = [...new Composer(options).compose(tokensIn(text.replace(/\r\n?/g, '\n'), lineCounter, where))];
  const [fault] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (fault) {
    const line = text.split(/\r\n?|\n/)[lineCounter.linePos(fault.pos[0]).line - 1];
    const advice = line?.includes('\u00a0') ? 'Replace the no-break space with a plain one.' : ADVICE[fault.code];
    throw policyError(where(fault.pos[0]), `${fault.message}. ${advice ?? ''}`.trim());
  }

  const roots = documents.flatMap(({ contents }) => (!contents || isBlank(contents) ? [] : [contents]));
  const [root, second] = roots;
  if (!root) throw policyError(`${file}:1`, 'the file is empty. A policy with no rules of its own is "tools: []".');
  if (second) throw policyError(where(second.range[0]), 'a second YAML document starts here. Give it its own file.');
  const reader = new Reader(file, lineCounter, root);
  const data = reader.read(root, 0);
  return { data, place: new Place(file, (path) => reader.locate(data, path)) };
}

const isBlank = (node: Node): boolean => isScalar(node) && node.value === null;

/** Reads one YAML (or JSON) document, with the means to name the line of any value in it. */
export function parseYaml(text: string, file: string): { data: Json; place: Place } {
  try {
    return parse(text, file);
  } catch (cause) {
    throw cause instanceof TidegateError ? cause : policyError(file, `does not parse: ${messageOf(cause)}`);
  }
}
