import { homedir } from 'node:os';
import { isObject, type Json, tryParse } from '../../base/json.ts';
import type { Caveat } from '../../tokens/format.ts';
import { type Narrowing, scopeOf } from '../../tokens/terms.ts';
import type { Constraints } from '../../values/constraint.ts';
import { lexicalPath } from '../../values/path.ts';
import { usageError, type Values } from '../command.ts';

export const NARROWING_OPTIONS = {
  rights: { type: 'string', multiple: true, value: 'A,B', help: 'such as read, write, send, invoke, delete, delegate' },
  'expires-in': { type: 'string', value: 'TIME', help: "such as 90s, 30m, 8h or 7d (default: 1h, or the parent's)" },
  uses: { type: 'string', value: 'N', help: 'calls in all, by it and everything derived from it' },
  depth: { type: 'string', value: 'N', help: 'how many times it can be handed on' },
  equals: { type: 'string', multiple: true, value: 'ARG=TEXT', help: 'the argument is this text; repeat for "one of"' },
  under: { type: 'string', multiple: true, value: 'ARG=FOLDER', help: 'the argument is a path in this folder' },
  host: { type: 'string', multiple: true, value: 'ARG=HOST', help: 'the argument is a URL on this host' },
  'at-most': { type: 'string', multiple: true, value: 'ARG=N', help: 'the argument is a number from 0 to N' },
  scope: { type: 'string', multiple: true, value: 'JSON', help: 'any tests, such as {"id":{"one_of":[1,2]}}' },
  caveat: {
    type: 'string',
    multiple: true,
    value: 'CONDITION=KEY',
    help: "needs a discharge by this public key's holder",
  },
} as const;

type OptionValues = Values<typeof NARROWING_OPTIONS>;

function numberOf(option: string, text: string): number {
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text);
  throw usageError(`--${option} takes a number in plain digits, and not "${text}"`);
}

function pairOf(option: keyof OptionValues, text: string, at = text.indexOf('=')): [string, string] {
  if (at < 1 || at === text.length - 1) throw usageError(`write --${option} ${NARROWING_OPTIONS[option].value}`);
  return [text.slice(0, at), text.slice(at + 1)];
}

/** The values of a repeated ARG=VALUE option, by argument. */
function grouped(values: OptionValues, option: 'equals' | 'under' | 'host'): [string, string[]][] {
  const groups = new Map<string, string[]>();
  for (const [path, value] of (values[option] ?? []).map((text) => pairOf(option, text))) {
    groups.set(path, [...(groups.get(path) ?? []), value]);
  }
  return [...groups];
}

type Test = readonly [path: string, name: string, value: Json];

function writtenTests(text: string): Test[] {
  const wrong = usageError(`--scope takes JSON such as {"path":{"under":["/srv/docs"]}}`);
  const scope = scopeOf(tryParse(text) ?? null);
  if (!isObject(scope)) throw wrong;
  return Object.entries(scope).flatMap(([path, tests]) => {
    if (!isObject(tests) || Object.keys(tests).length === 0) throw wrong;
    return Object.entries(tests).map(([name, value]): Test => [path, name, value]);
  });
}

function scopeFrom(values: OptionValues): Constraints | undefined {
  const folderOf = (folder: string): string => lexicalPath(folder, process.cwd(), homedir()) ?? folder;
  const tests: Test[] = [
    ...(values.scope ?? []).flatMap(writtenTests),
    ...grouped(values, 'equals').map(([path, texts]): Test => [path, 'oneOf', texts]),
    ...grouped(values, 'under').map(([path, folders]): Test => [path, 'under', folders.map(folderOf)]),
    ...grouped(values, 'host').map(([path, hosts]): Test => [path, 'host', hosts]),
    ...(values['at-most'] ?? [])
      .map((text) => pairOf('at-most', text))
      .map(([path, most]): Test => [path, 'atMost', numberOf('at-most', most)]),
  ];
  const scope = new Map<string, Record<string, Json>>();
  for (const [path, name, value] of tests) {
    const earlier = scope.get(path) ?? {};
    if (Object.hasOwn(earlier, name)) throw usageError(`the test ${name} is given twice for "${path}"`);
    scope.set(path, { ...earlier, [name]: value });
  }
  return scope.size > 0 ? Object.fromEntries(scope) : undefined;
}

// The key comes last because it may begin with a dash, and never holds an equals sign.
function caveatOf(text: string): Caveat {
  const [condition, party] = pairOf('caveat', text, text.lastIndexOf('='));
  return { party, condition };
}

export const narrowingOf = (values: OptionValues): Narrowing => ({
  rights: values.rights?.flatMap((list) => list.split(/[\s,]+/).filter(Boolean)),
  expiresIn: values['expires-in'],
  uses: values.uses === undefined ? undefined : numberOf('uses', values.uses),
  depth: values.depth === undefined ? undefined : numberOf('depth', values.depth),
  scope: scopeFrom(values),
  caveats: values.caveat?.map(caveatOf),
});
