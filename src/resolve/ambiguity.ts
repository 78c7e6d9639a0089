import { codedError } from '../base/errors.ts';
import { isList, isObject, type Json, type JsonObject, own } from '../base/json.ts';
import { decodedStructure, lookalikeKey, lostInParsing } from '../base/json-text.ts';
import { shorten } from '../base/text.ts';
import type { Row, Tool } from '../policy/policy.ts';

// A server may read arguments more loosely than a row does. That matters only along the paths that the row names.

export const partsOf = (template: string): string[] =>
  Array.from(template.matchAll(/\{([^{}]+)\}/g), (match) => match[1] as string);

function pathsOfRow({ args, scope, derive }: Row): string[] {
  const rest = own(args, '*')?.role;
  // Free text that is spelt another way is still free text.
  const isFree = (path: string): boolean =>
    (rest === 'content' || rest === 'query') && args[path]?.role === rest && !path.includes('.');
  return [
    ...Object.keys(args).filter((path) => !isFree(path)),
    ...Object.keys(scope ?? {}),
    ...Object.values(derive ?? {}).flatMap(partsOf),
  ];
}

const pathsOf = ({ row, cases, dispatch }: Tool): string[] => [
  ...pathsOfRow(row),
  ...cases.flatMap((each) => [...Object.keys(each.when), ...pathsOfRow(each.row)]),
  ...Object.values(dispatch ?? {}).filter((path) => path !== undefined),
];

/** Whether the row gives roles inside this argument and none to the whole, so that it can only be an object. */
function isOnlyObject(args: Row['args'], path: string): boolean {
  const known = Object.keys(args);
  const coversWhole = known.some((each) => each === '*' || `${path}.`.startsWith(`${each}.`));
  return !coversWhole && known.some((each) => each.startsWith(`${path}.`));
}

function refuse(path: string, problem: string): never {
  throw codedError('invalid_input', `the argument ${JSON.stringify(shorten(path, 80))} ${problem}`);
}

/** `paths` are those named inside `value`, which is at `prefix`. */
function read(roles: Row['args'], value: Json, prefix: string, paths: readonly string[]): Json {
  if (isList(value)) return value.map((item) => read(roles, item, prefix, paths));
  if (typeof value === 'string') {
    const decoded = decodedStructure(value);
    if (!decoded) return value;
    const path = prefix.slice(0, -1);
    if (!isOnlyObject(roles, path) || lostInParsing(decoded.text))
      refuse(path, 'is JSON inside a string, which servers read in different ways. Give it as an object');
    return read(roles, decoded.value, prefix, paths);
  }
  if (!isObject(value)) return value;
  const names = paths.map((path) => path.split('.', 1)[0] as string);
  const lookalike = lookalikeKey(value, names);
  if (lookalike !== undefined)
    refuse(prefix + lookalike, 'differs only in case from one that the policy names, and a server may confuse them');
  if (!paths.some((path) => path.includes('.'))) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    const inside = paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1));
    return [key, inside.length > 0 ? read(roles, item, `${prefix}${key}.`, inside) : item];
  });
  return Object.fromEntries(entries);
}

/** The arguments as any server would read them. Throws if servers could differ on one that the tool's rows name. */
export const unambiguous = (tool: Tool, args: JsonObject): JsonObject =>
  read(tool.row.args, args, '', pathsOf(tool)) as JsonObject;

/** Whether every server finds the same values at these paths, such as those of a token's scope. */
export function isUnambiguous(args: Json, paths: readonly string[]): boolean {
  try {
    return read({}, args, '', paths) !== undefined;
  } catch {
    return false;
  }
}
