import { posix } from 'node:path';
import { below } from './disk.ts';
import { mayMatch } from './glob.ts';
import { DEEP, inFolder, locate, touch } from './paths.ts';
import { type Site, unknown } from './site.ts';
import { isOneWord, mayBeOption, OPAQUE, type Paths, textOf, type Value } from './value.ts';

const LOGIC = /^(?:[!(),]|-not|-or?|-a|-and)$/;
const PLAIN = /^-(?:print0?|prune|quit|empty|depth|xdev|mount|readable|writable|executable|true|false|ls|nouser)$/;
const WITH_VALUE =
  /^-(?:i?(?:name|path|wholename|regex|lname)|regextype|x?type|(?:max|min)depth|[acm](?:time|min|newer)|newer\w{0,2}|size|perm|user|group|[ug]id|links|inum|samefile|printf)$/;

/** Tests that every result must pass: those before any action, in an expression with no alternatives. */
interface Filter {
  readonly names: string[];
  readonly skipped: string[];
}

function results(site: Site, roots: readonly string[], { names, skipped }: Filter): Paths {
  const paths: string[] = [];
  for (const root of roots) {
    const isSkipped = (name: string): boolean => skipped.some((pattern) => mayMatch(pattern, `${below(root, name)}/`));
    const inside = site.disk.namesBelow(locate(site, root) ?? '/', isSkipped);
    if (!inside) return { kind: 'paths', paths: roots, deep: true };
    site.found.spend(inside.length);
    paths.push(root, ...inside.map((name) => below(root, name)));
  }
  const fits = (path: string): boolean => names.every((pattern) => mayMatch(pattern, posix.basename(path)));
  return { kind: 'paths', paths: paths.filter(fits) };
}

function execute(site: Site, action: string, words: readonly Value[], found: Paths): void {
  const substituted = words.map((word) =>
    textOf(word) === '{}' ? found : textOf(word)?.includes('{}') ? OPAQUE : word,
  );
  if (!words.every((word) => word.kind === 'text')) unknown(site, 'cannot tell where its command ends');

  const where = action.endsWith('dir') ? inFolder(site, undefined) : site;
  site.invoke(substituted, { ...where, stdin: site.stdin && OPAQUE, inSearch: true });
}

/** find has a language of its own. Gives the paths that it may print, if that is all that it prints. */
export function find(site: Site, words: readonly Value[]): Value | undefined {
  const start = words.findIndex((word) => mayBeOption(word) || LOGIC.test(textOf(word) ?? ''));
  const given = start < 0 ? words : words.slice(0, start);
  const roots = given.flatMap((word) =>
    word.kind === 'opaque'
      ? (unknown(site, 'a path is only known when it runs') ?? [])
      : word.kind === 'text'
        ? word.text
        : word.paths,
  );
  const expression = words.slice(given.length);
  const spelt = expression.map(textOf);
  const isConjunction = !spelt.some((word) => /^(?:[(,]|-or?)$/.test(word ?? ''));
  const filter: Filter = { names: [], skipped: [] };
  const found = (): Paths => results(site, roots.length > 0 ? roots : ['.'], filter);
  let [printsPaths, printed, negated] = [true, undefined as Paths | undefined, false];

  for (let at = 0; at < expression.length; at++) {
    const word = spelt[at] ?? '';
    if (WITH_VALUE.test(word)) {
      const [value, pattern] = [expression[++at], spelt[at]];
      if (value && !isOneWord(value)) unknown(site, `the value of ${word} may be several words`);
      if (isConjunction && pattern && word === '-name' && !negated) filter.names.push(pattern);
      if (isConjunction && pattern && word === '-path' && negated && /^[^[]*\/\*$/.test(pattern))
        filter.skipped.push(pattern);
    } else if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      const end = spelt.findIndex((last, to) => to > at && (last === ';' || (last === '+' && spelt[to - 1] === '{}')));
      execute(site, word, expression.slice(at + 1, end < 0 ? undefined : end), found());
      at = end < 0 ? expression.length : end;
    } else if (word === '-delete') touch(site, 'deletes', found(), DEEP);
    else if (/^-print0?$/.test(word)) printed ??= found();
    else if (!LOGIC.test(word) && !PLAIN.test(word)) unknown(site, `find's ${word || 'expression'} is not described`);
    if (/^-(?:exec|ok|printf|ls)/.test(word)) printsPaths = false;
    negated = /^(?:!|-not)$/.test(word) && !negated;
  }
  if (!printsPaths || !site.isRead) return undefined;
  return { ...(printed ?? found()), mayBeNone: true };
}
