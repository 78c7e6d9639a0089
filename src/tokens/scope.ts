import { isList, isObject, type Json, own } from '../base/json.ts';
import type { Constraint, Constraints } from '../values/constraint.ts';
import { isUnder, isWindowsPath, lexicalPath } from '../values/path.ts';
import { canonicalHost, hostMatches } from '../values/url.ts';

/** A relative folder would mean whatever the call's own working folder made of it. */
const absolute = (folder: string): string | undefined =>
  folder.startsWith('/') || isWindowsPath(folder) ? lexicalPath(folder, '/', '/') : undefined;

const isScalar = (value: Json): boolean => typeof value !== 'object';
const isFolder = (value: Json): boolean => typeof value === 'string' && absolute(value) !== undefined;
const isHostPattern = (value: Json): boolean =>
  typeof value === 'string' && canonicalHost(value.replace(/^\*\./, '')) !== undefined;

const listOf =
  (fits: (item: Json) => boolean) =>
  (value: Json): boolean =>
    isList(value) && value.length > 0 && value.every(fits);

const TESTS: Readonly<Record<keyof Constraint, { fits(value: Json): boolean; wants: string }>> = {
  equals: { fits: isScalar, wants: 'a string, number or boolean' },
  oneOf: { fits: listOf(isScalar), wants: 'a list of strings, numbers or booleans' },
  under: { fits: listOf(isFolder), wants: 'a list of absolute folders' },
  host: { fits: listOf(isHostPattern), wants: 'a list of hosts, such as docs.example.com or *.example.com' },
  atMost: { fits: (value) => typeof value === 'number' && value >= 0, wants: 'a number from zero up' },
  present: { fits: (value) => typeof value === 'boolean', wants: 'true or false' },
  lacks: { fits: listOf((value) => typeof value === 'string'), wants: 'a list of strings' },
  readOnlySql: { fits: (value) => value === true, wants: 'true' },
};

/** What is wrong with a scope, if anything. An unknown test is an error: ignoring it would widen the token. */
export function scopeFault(scope: Json): string | undefined {
  if (!isObject(scope)) return 'scope must map argument names to tests';
  for (const [path, constraint] of Object.entries(scope)) {
    if (!isObject(constraint) || Object.keys(constraint).length === 0) {
      return `scope.${path} must hold a test, such as {"equals": "x"}`;
    }
    for (const [name, value] of Object.entries(constraint)) {
      const test = own(TESTS, name);
      if (!test) return `scope.${path}.${name} is not a test; the tests are ${Object.keys(TESTS).join(', ')}`;
      if (!test.fits(value)) return `scope.${path}.${name} must be ${test.wants}`;
    }
  }
  return undefined;
}

function exceeds<T>(
  child: readonly T[] | undefined,
  parent: readonly T[] | undefined,
  covers: (outer: T, inner: T) => boolean,
): boolean {
  if (!child || !parent) return false;
  return child.some((inner) => !parent.some((outer) => covers(outer, inner)));
}

export const valuesOf = ({ equals, oneOf }: Constraint): Constraint['oneOf'] =>
  equals === undefined ? oneOf : [equals];
export const foldersOf = ({ under }: Constraint): string[] | undefined =>
  under?.flatMap((folder) => absolute(folder) ?? []);

const isWider = (child: Constraint, parent: Constraint): boolean =>
  exceeds(valuesOf(child), valuesOf(parent), (outer, inner) => outer === inner) ||
  exceeds(foldersOf(child), foldersOf(parent), (outer, inner) => isUnder(inner, outer)) ||
  exceeds(child.host, parent.host, (outer, inner) => hostMatches(outer, inner.toLowerCase())) ||
  (child.atMost ?? 0) > (parent.atMost ?? Infinity);

/**
 * The first argument for which a child states a wider test than its ancestor's. Every link's scope binds each call
 * as well, so a test that the child leaves out, or a folder that is really a link to elsewhere, gains nothing.
 */
export const widenedArgument = (child: Constraints, ancestor: Constraints): string | undefined =>
  Object.entries(child).find(([path, constraint]) => isWider(constraint, own(ancestor, path) ?? {}))?.[0];
