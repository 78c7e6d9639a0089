import * as z from 'zod';
import { isList, isObject, type Json } from '../base/json.ts';
import { isKind, type Kind, PLAIN_KINDS } from '../values/kind.ts';
import { type Key, type Place, quote, suggest } from './place.ts';

// The pieces that the policy's schema is made of, each with an error that says how to fix it.

type Issue = z.core.$ZodIssue;

const OTHER_NAMES: Readonly<Record<string, string>> = { tags: 'capabilities', arguments: 'args', params: 'args' };

/** A mapping with fixed keys. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const [key = ''] = issue.keys;
      const meant = Object.hasOwn(OTHER_NAMES, key) ? OTHER_NAMES[key] : key;
      return `unknown key. ${suggest(meant ?? key, Object.keys(shape))}`;
    },
  });
}

export function choice<const Words extends readonly string[]>(
  noun: string,
  words: Words,
): z.ZodType<Words[number], Words[number]> {
  return z.enum(words, {
    error: ({ input }) =>
      typeof input === 'string'
        ? `unknown ${noun} ${quote(input)}. ${suggest(input, words)}`
        : `expected one of ${words.join(', ')}, found ${quote(input)}.`,
  });
}

/** A list, or one item standing for a list of one. */
export function list<Item>(item: z.ZodType<Item>, most?: number): z.ZodType<Item[]> {
  const items = most === undefined ? z.array(item) : z.array(item).max(most, `holds more than ${most} entries.`);
  return z.union([items, item.transform((only) => [only])]);
}

export const text = z
  .string()
  .min(1, 'must not be empty.')
  .max(4096, 'is longer than 4096 characters.')
  .refine((value) => value === value.trim() && !/\p{C}/u.test(value), {
    error: ({ input }) => `${quote(input)} holds an invisible character or a space at one end. Remove it.`,
  });

export const exactName = text.refine((name) => !name.includes('*'), {
  error: ({ input }) =>
    `${quote(input)}: a name has no wildcards. List the tools, or tag the whole server under servers.`,
});

export const count = z.int().min(0, 'must not be negative.');
export const quantity = z.number().min(0, 'must not be negative.');

export const kind = z
  .string()
  .refine(isKind, {
    error: ({ input }) =>
      `unknown kind ${quote(input)}. ${suggest(String(input), [...PLAIN_KINDS, 'id:NOUN'])} (NOUN is in lower case.)`,
  })
  .meta({ pattern: `^(${PLAIN_KINDS.join('|')}|id:[a-z][a-z0-9_]*)$` }) as unknown as z.ZodType<Kind, string>;

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_ADVICE = 'write a time as 90s, 30m, 8h or 7d.';

export const duration = z
  .string(DURATION_ADVICE)
  .regex(/^[1-9]\d{0,5}[smhd]$/, DURATION_ADVICE)
  .transform((spelt) => Number.parseInt(spelt, 10) * (UNIT_MS[spelt.slice(-1)] as number));

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  object: 'a mapping',
  record: 'a mapping',
  string: 'text',
};

function typeAdvice(expected: string, input: unknown): string {
  if (typeof input !== 'string') return expected === 'string' && typeof input !== 'object' ? ' Put it in quotes.' : '';
  if (input.includes('\u00a0')) return ' It holds a no-break space: type an ordinary one.';
  return /^(?:[\d.]+|true|false)$/.test(input) ? ' Remove the quotes.' : '';
}

function wrongType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  const { input, expected } = issue;
  const wanted = TYPE_NAMES[expected] ?? expected;
  if (input === undefined) return `is missing. Give ${wanted}.`;
  if (input === null) return `has no value. Give ${wanted}.`;
  return `expected ${wanted}, found ${quote(input)}.${typeAdvice(expected, input)}`;
}

const isMisfit = ({ code, path }: Issue): boolean => code === 'invalid_type' && path.length === 0;

/** The issue to report. A misspelt key explains a missing one, and of a union the form that was attempted counts. */
function cause(issues: readonly Issue[]): { path: Key[]; message: string; misfit: boolean } {
  const first = issues[0] as Issue;
  const explains = ({ code, path }: Issue): boolean =>
    code === 'unrecognized_keys' && path.every((key, at) => key === first.path[at]);
  const issue = issues.find(explains) ?? first;
  const path = issue.path as Key[];
  if (issue.code === 'unrecognized_keys')
    return { ...issue, path: [...path, ...issue.keys.slice(0, 1)], misfit: false };
  const branches = issue.code === 'invalid_union' ? issue.errors : issue.code === 'invalid_key' ? [issue.issues] : [];
  const causes = branches.map(cause);
  const inner = causes.find(({ misfit }) => !misfit) ?? causes.at(-1);
  if (!inner) return { path, message: issue.message, misfit: isMisfit(issue) };
  return { path: [...path, ...inner.path], message: inner.message, misfit: inner.misfit && path.length === 0 };
}

// The schema library drops this key in silence, and a policy must never load as fewer rules.
function refuseProto(data: Json, place: Place): void {
  if (!isObject(data) && !isList(data)) return;
  for (const [key, value] of isList(data) ? data.entries() : Object.entries(data)) {
    if (key === '__proto__') throw place.at(key).error('this name cannot be used as a key.');
    if (typeof value === 'object') refuseProto(value, place.at(key));
  }
}

export function validate<Output>(schema: z.ZodType<Output>, data: Json, place: Place): Output {
  refuseProto(data, place);
  const result = schema.safeParse(data, { error: wrongType });
  if (result.success) return result.data;
  const { path, message } = cause(result.error.issues);
  throw place.at(...path).error(message);
}
