import { own } from '../../base/json.ts';
import { shorten } from '../../base/text.ts';
import { print, usageError } from '../command.ts';

export interface Report {
  readonly json: unknown;
  readonly text: string;
  /** The answer is no. */
  readonly refused?: boolean;
}

export interface Action<V> {
  /** An option that it does not take is an error, since ignoring one could give more than was meant. */
  readonly takes: readonly string[];
  readonly mostWords: number;
  run(values: V, words: readonly string[]): Promise<Report>;
}

/** Runs the action that the first word names, prints its report and gives the exit code. */
export async function runAction<V extends { readonly json?: boolean }>(
  actions: Readonly<Record<string, Action<V>>>,
  values: V,
  [name = '', ...words]: readonly string[],
): Promise<number> {
  const action = own(actions, name);
  if (!action) throw usageError(`say which of: ${Object.keys(actions).join(', ')}`);
  const stray = Object.keys(values).find((option) => option !== 'json' && !action.takes.includes(option));
  if (stray !== undefined) throw usageError(`${name} does not take --${stray}`);
  const extra = words[action.mostWords];
  if (extra !== undefined) throw usageError(`${name} does not take "${shorten(extra, 24)}"`);
  const { json, text, refused } = await action.run(values, words);
  print(values.json ? JSON.stringify(json) : text);
  return refused ? 1 : 0;
}
