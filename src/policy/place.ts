import { codedError, type TidegateError } from '../base/errors.ts';
import { shorten, visible } from '../base/text.ts';

export type Key = string | number;

/** Finds the line of a path in a document, or of as much of the path as exists. */
export type Locator = (path: readonly Key[]) => number | undefined;

export const policyError = (where: string, problem: string): TidegateError =>
  codedError('invalid_policy', visible(`${where}: ${problem}`));

export const quote = (value: unknown): string => shorten(JSON.stringify(value) ?? 'nothing', 80);

/** A position in a policy document, for errors and for the origin of a row. */
export class Place {
  readonly #file: string;
  readonly #locate: Locator;
  readonly #path: readonly Key[];

  constructor(file: string, locate: Locator = () => undefined, path: readonly Key[] = []) {
    this.#file = file;
    this.#locate = locate;
    this.#path = path;
  }

  at(...keys: readonly Key[]): Place {
    return new Place(this.#file, this.#locate, [...this.#path, ...keys]);
  }

  /** `file:line`. An inline document has no lines. */
  get origin(): string {
    const line = this.#locate(this.#path);
    return line === undefined ? this.#file : `${this.#file}:${line}`;
  }

  error(problem: string): TidegateError {
    const steps = this.#path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${shorten(key, 60)}`));
    const path = steps.join('').replace(/^\./, '');
    return policyError(this.origin, path ? `${path}: ${problem}` : problem);
  }
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let at = 0; at < from.length; at++) {
    const next = [at + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (row[column] as number) + (from[at] === to[column] ? 0 : 1);
      next.push(Math.min(replaced, (row[column + 1] as number) + 1, (next[column] as number) + 1));
    }
    row = next;
  }
  return row[to.length] as number;
}

/** The likely fix for an unknown word: the nearest known one, or else all of them. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.slice(0, 64).toLowerCase();
  const [nearest] = known
    .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.slice(0, 64).toLowerCase()) }))
    .filter(({ candidate, distance }) => distance <= Math.max(2, candidate.length / 3) || candidate.startsWith(typed))
    .sort((one, other) => one.distance - other.distance);
  if (nearest) return `Did you mean ${quote(nearest.candidate)}?`;
  return known.length > 0 ? `Use one of: ${shorten(known.join(', '), 400)}.` : 'None is defined.';
}
