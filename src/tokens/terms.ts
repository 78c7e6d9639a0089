import { codedError, type TidegateError } from '../base/errors.ts';
import { isObject, type Json, type JsonObject, own, snapshot } from '../base/json.ts';
import { shorten } from '../base/text.ts';
import type { Constraints } from '../values/constraint.ts';
import type { Caveat } from './format.ts';

/** Milliseconds, or text such as `90s`, `30m`, `8h` or `7d`. */
export type Duration = number | string;

export interface Lifetime {
  readonly expiresIn?: Duration | undefined;
  /** Epoch milliseconds. */
  readonly expires?: number | undefined;
}

/** What a child gives up. Whatever is left out stays as the parent has it. */
export interface Narrowing extends Lifetime {
  readonly rights?: readonly string[] | undefined;
  /** Tests on the call's arguments, by dotted path. */
  readonly scope?: Constraints | undefined;
  /** Calls in all, by this capability and everything derived from it. */
  readonly uses?: number | undefined;
  /** How many times it can be handed to another subject. */
  readonly depth?: number | undefined;
  readonly caveats?: readonly Caveat[] | undefined;
}

export interface Delegation extends Narrowing {
  readonly subject: string;
}

export interface Terms extends Narrowing {
  /** A tool's name, or the `object` that its row gives. */
  readonly object: string;
  readonly subject?: string | undefined;
  readonly issuer?: string | undefined;
}

export const LIFETIME = ['expiresIn', 'expires'];
export const NARROWING = [...LIFETIME, 'rights', 'scope', 'uses', 'depth', 'caveats'];

export const invalidTerms = (why: string): TidegateError => codedError('invalid_input', shorten(why, 300));

/** A frozen copy. A misspelt term is an error, since leaving it out would give more than was meant. */
export function readTerms<T>(input: T, known: readonly string[]): T {
  const terms = snapshot(input, 'terms');
  if (!isObject(terms)) throw invalidTerms(`give an object with any of: ${known.join(', ')}`);
  for (const [name, value] of Object.entries(terms)) {
    if (!known.includes(name)) throw invalidTerms(`"${shorten(name, 40)}" is not one of: ${known.join(', ')}`);
    if (value === null) throw invalidTerms(`${name} is null; give a value or leave it out`);
  }
  return terms as T;
}

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function millisecondsOf(duration: Duration): number {
  const [, count, unit = ''] = /^(\d{1,6}) ?([smhd])$/.exec(String(duration).trim().toLowerCase()) ?? [];
  const milliseconds = typeof duration === 'number' ? duration : Number(count) * (own(UNIT_MS, unit) ?? 0);
  if (milliseconds >= 1) return milliseconds;
  throw invalidTerms(`${JSON.stringify(duration)} is not a lifetime; write it as 90s, 30m, 8h or 7d`);
}

export function expiryOf({ expires, expiresIn }: Lifetime, now: number): number | undefined {
  if (expires === undefined) return expiresIn === undefined ? undefined : Math.floor(now + millisecondsOf(expiresIn));
  if (expiresIn !== undefined) throw invalidTerms('give expires or expiresIn, and not both');
  if (Number.isSafeInteger(expires) && expires > now) return expires;
  throw invalidTerms('expires must be a time to come, in whole epoch milliseconds');
}

const POLICY_SPELLINGS: Readonly<Record<string, string>> = {
  one_of: 'oneOf',
  at_most: 'atMost',
  read_only_sql: 'readOnlySql',
};

function respelt(tests: JsonObject, path: string): JsonObject {
  const entries = Object.entries(tests).map(([written, value]): [string, Json] => {
    const name = own(POLICY_SPELLINGS, written) ?? written;
    if (name !== written && Object.hasOwn(tests, name)) throw invalidTerms(`scope.${path} gives ${name} twice`);
    return [name, (name === 'under' || name === 'host') && typeof value === 'string' ? [value] : value];
  });
  return Object.fromEntries(entries);
}

/** Also takes a scope as a policy file writes it: `one_of`, `at_most`, and one folder or host without a list. */
export function scopeOf(scope: Json): Json {
  if (!isObject(scope)) return scope;
  return Object.fromEntries(
    Object.entries(scope).map(([path, tests]) => [path, isObject(tests) ? respelt(tests, path) : tests]),
  );
}
