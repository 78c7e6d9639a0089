import { stripVTControlCharacters } from 'node:util';
import type { AnalysedCall } from '../analysed-call.ts';

const MAX_NAMES = 2_000;
const MAX_LOOKUPS = 2_000_000;
const MAX_COMPARED = 1e9;
const SHORTEST_TELLTALE = 6;

const BEFORE_NAME =
  /^[ \t]{0,8}(?:(?:==>|\+\+\+|---|File:|diff --(?:git|cc)|grep:|Binary file) "?(?:[ab]\/)?|\{"type":"\w+","data":\{"path":\{"text":")/;
const AFTER_NAME = /[:"\0\t].*| (?:<==|---|matches|b\/.*)$/s;
/** Lines of context are joined to their file's name by a dash. */
const CONTEXT = /-\d+-.*/s;

/** A result's text includes the fields that a host wraps a command's output in. */
const WRAPPING = /^(?:stdout|stderr|interrupted|isImage|noOutputExpected|llmContent|returnDisplay|true|false)$/;

export interface Shown {
  /** The files that lines start by naming, as grep, head and diff do. */
  readonly paths: readonly string[];
  /** The lines that do not say which file they are from. */
  readonly unnamed: readonly string[];
  /** False if there were too many names to follow, or one that leads nobody knows where. */
  readonly complete: boolean;
}

/** Reads a search's output. Its names may start from the call's own folder or from any that it searched. */
export function shownIn({ locator, search, files }: AnalysedCall, text: string, folders: readonly string[]): Shown {
  const { context } = locator;
  const starts = [...new Set([context.cwd, ...folders])];
  const paths = new Set<string>();
  const known = new Map<string, boolean>();
  let [followed, complete] = [0, true];

  const follow = (name: string): boolean => {
    const first = name.replace(/^(?:\.\/)+/, '').split('/', 1)[0] ?? '';
    const found = starts.filter((from) => first === '..' || search.entryAt(`${from}/${first}`));
    // The file may be gone by now, or be on another machine.
    const isPathLike = /^(?:id_|[^\s]*[./])\S*$/.test(name);
    if (found.length === 0 && !isPathLike && first !== '') return false;
    if (++followed > MAX_NAMES) return false;
    let exists = false;
    for (const from of new Set([context.cwd, ...found])) {
      const path = context.resolve(name, from);
      if (path === undefined) complete &&= found.length === 0;
      if (path === undefined) continue;
      const entry = search.entryAt(path);
      exists ||= entry !== undefined;
      // A word such as `process.env` or `vendor` at the start of a line is no file.
      const isFile = entry ? !entry.isDirectory() : isPathLike && (path.includes('/.') || !files.isSecret(path));
      if (isFile) paths.add(path);
    }
    return exists;
  };
  const isFile = (name: string): boolean => {
    if (known.size * starts.length > MAX_LOOKUPS) complete = false;
    else if (!known.has(name)) known.set(name, name !== '' && follow(name));
    return known.get(name) === true;
  };
  const isNamed = (line: string): boolean => {
    const name = line.slice(0, 500).replace(BEFORE_NAME, '').replace(AFTER_NAME, '');
    const short = name.replace(CONTEXT, '');
    if (isFile(short) || isFile(name)) return true;
    isFile(short.split(/\s/, 1)[0] ?? '');
    return false;
  };

  const lines = stripVTControlCharacters(text)
    .split(/\r?\n/)
    .filter((line) => !WRAPPING.test(line));
  const unnamed = lines.filter((line) => /[^\s-]/.test(line) && !isNamed(line)).map((line) => line.trim());
  return { paths: [...paths], unnamed, complete: complete && followed <= MAX_NAMES };
}

/** Whether these lines hold a line of the file, or a piece of one. Undefined if that cannot be told. */
export function showsFile({ locator }: AnalysedCall, path: string, lines: readonly string[]): boolean | undefined {
  const [content, text] = [locator.context.read(path), lines.join('\n')];
  if (content === undefined) return undefined;
  const own = content.split('\n').map((line) => line.trim());
  if (own.length * text.length + lines.length * content.length > MAX_COMPARED) return undefined;
  const isIn = (whole: string) => (line: string) => line.length >= SHORTEST_TELLTALE && whole.includes(line);
  const whole = new Set(own.filter((line) => /\w/.test(line)));
  return own.some(isIn(text)) || lines.some(isIn(content)) || lines.some((line) => whole.has(line));
}
