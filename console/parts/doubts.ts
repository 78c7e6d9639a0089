import { isList, isObject, type Json } from '../../src/base/json.ts';
import type { Objection } from '../../src/kernel/codes.ts';

// Finds where in a call's arguments each doubtful value stands.

export type Span = readonly [start: number, end: number];

interface Leaf {
  /** Names this one value, list positions included. */
  readonly place: string;
  /** As an objection names it: dotted, without list positions. */
  readonly path: string;
  readonly text: string;
}

const MOST_MARKS_A_VALUE = 100;

export const placeOf = (keys: readonly (string | number)[]): string => JSON.stringify(keys);

function leavesOf(value: Json, keys: readonly (string | number)[]): Leaf[] {
  if (isList(value)) return value.flatMap((item, at) => leavesOf(item, [...keys, at]));
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item ?? null, [...keys, key]));
  const path = keys.filter((key) => typeof key === 'string').join('.');
  return [{ place: placeOf(keys), path, text: String(value) }];
}

function occurrences(text: string, value: string): Span[] {
  const spans: Span[] = [];
  for (
    let at = text.indexOf(value);
    at >= 0 && spans.length < MOST_MARKS_A_VALUE;
    at = text.indexOf(value, at + value.length)
  )
    spans.push([at, at + value.length]);
  return spans;
}

/** The closest match wins, so that a doubtful `5` does not mark every 5 in the call. */
function locate(leaves: readonly Leaf[], { argument, value }: Objection): [Leaf, Span][] {
  // A dispatcher's call holds the real tool's arguments one level down.
  const named = argument === undefined ? [] : leaves.filter(({ path }) => `.${path}.`.includes(`.${argument}.`));
  const whole = (some: readonly Leaf[]) => some.map((leaf): [Leaf, Span] => [leaf, [0, leaf.text.length]]);
  const within = (some: readonly Leaf[]) =>
    value ? some.flatMap((leaf) => occurrences(leaf.text, value).map((span): [Leaf, Span] => [leaf, span])) : [];
  const attempts = [whole(named.filter(({ text }) => text === value)), within(named), whole(named), within(leaves)];
  return attempts.find((found) => found.length > 0) ?? [];
}

/** By place: the stretches to mark, in order and apart. */
export function doubtsIn(args: Json, objections: readonly Objection[]): Map<string, Span[]> {
  const leaves = leavesOf(args, []);
  const found = objections
    .flatMap((objection) => locate(leaves, objection))
    .sort(([, one], [, other]) => one[0] - other[0]);
  const doubts = new Map<string, Span[]>();
  for (const [{ place }, [start, end]] of found) {
    const spans = doubts.get(place) ?? [];
    const last = spans.at(-1);
    if (last && start <= last[1]) spans[spans.length - 1] = [last[0], Math.max(last[1], end)];
    else spans.push([start, end]);
    doubts.set(place, spans);
  }
  return doubts;
}
