import { TidegateError } from '../base/errors.ts';
import { isObject, type Json } from '../base/json.ts';
import { join, UNTRUSTED } from '../kernel/labels.ts';
import {
  type ConversationFacts,
  EMPTY,
  FlowState,
  type LastingFacts,
  type Shelf,
  type Summary,
} from '../kernel/state.ts';
import type { Policy } from '../policy/policy.ts';
import type { Transaction } from '../store/store.ts';
import type { Journal, Recorder } from './log/journal.ts';

// How conversations are laid out in the store.

const VERSION = 1;
const SUMMARIES = 'conversation';
const FACTS = 'fact';
export const LASTING = 'lasting';
export const STATE_SPACES = [SUMMARIES, FACTS, LASTING];

/** A reset starts a new generation, so that no fact from before it is read again even if dropping them is cut short. */
type Stored = {
  readonly version: number;
  readonly generation: number;
  readonly updated: number;
  readonly summary: Summary;
};

export function checkVersion(row: Json | undefined, what: string): void {
  if (row === undefined || (isObject(row) && row.version === VERSION)) return;
  throw new TidegateError(
    'store_version',
    `${what} is stored in a format that this release cannot read. Upgrade Tidegate.`,
  );
}

function storedOf(row: Json | undefined, id: string): Stored | undefined {
  if (row !== undefined && (row as Stored).version !== VERSION)
    checkVersion(row, `the conversation ${JSON.stringify(id)}`);
  return row as Stored | undefined;
}

class Rows<F extends Record<string, Json>> implements Shelf<F> {
  readonly #tx: Transaction;
  readonly #space: string;
  readonly #prefix: string;

  constructor(tx: Transaction, space: string, prefix: string) {
    this.#tx = tx;
    this.#space = space;
    this.#prefix = prefix;
  }

  get<T extends keyof F & string>(type: T, key: string): F[T] | undefined {
    return this.#tx.get(this.#space, `${this.#prefix}${type}:${key}`) as F[T] | undefined;
  }

  put<T extends keyof F & string>(type: T, key: string, value: F[T]): void {
    this.#tx.put(this.#space, `${this.#prefix}${type}:${key}`, value);
  }

  delete(type: keyof F & string, key: string): void {
    this.#tx.delete(this.#space, `${this.#prefix}${type}:${key}`);
  }
}

const prefixOf = (id: string, generation: number): string => `${JSON.stringify(id)}${generation}/`;

export const factsAt = (tx: Transaction, prefix: string): Shelf<ConversationFacts> =>
  new Rows<ConversationFacts>(tx, FACTS, prefix);

export const lastingIn = (tx: Transaction): Shelf<LastingFacts> => new Rows<LastingFacts>(tx, LASTING, '');

/** One conversation, opened for the length of a transaction. */
export interface Sitting {
  readonly tx: Transaction;
  readonly record: Recorder;
  readonly state: FlowState;
  /** Where its facts are kept. */
  readonly prefix: string;
  readonly now: number;
}

export interface StateOwner {
  readonly policy: Policy;
  readonly journal: Journal;
  hash(text: string): string;
  now(): number;
}

export function withState<T>(
  owner: StateOwner,
  id: string,
  branches: readonly string[],
  work: (sitting: Sitting) => T,
): Promise<T> {
  const { policy, hash } = owner;
  const now = owner.now();
  let idle: string | undefined;
  const done = owner.journal.transact(now, (tx, record) => {
    const stored = storedOf(tx.get(SUMMARIES, id), id);
    const isIdle = !!stored && policy.idleResetMs !== undefined && now - stored.updated > policy.idleResetMs;
    idle = isIdle ? prefixOf(id, stored.generation) : undefined;
    if (isIdle) record({ type: 'reset', conversation: id, reasons: ['idle'] });
    const generation = (stored?.generation ?? 0) + Number(isIdle);
    const kept = stored && !isIdle ? stored.summary : EMPTY;
    const exposeNow = policy.startExposed && !kept.seen.untrusted;
    const summary = exposeNow ? { ...kept, seen: join(policy, kept.seen, UNTRUSTED) } : kept;
    const prefix = prefixOf(id, generation);
    const state = new FlowState({
      policy,
      summary,
      facts: factsAt(tx, prefix),
      lasting: lastingIn(tx),
      hash,
      branches,
    });
    const result = work({ tx, record, state, prefix, now });
    if (state.summary !== stored?.summary || policy.idleResetMs !== undefined) {
      tx.put(SUMMARIES, id, { version: VERSION, generation, updated: now, summary: state.summary });
    }
    return result;
  });
  if (policy.idleResetMs === undefined) return done;
  return done.then(async (result) => {
    if (idle !== undefined) await owner.journal.store.clear(FACTS, idle);
    return result;
  });
}

export interface ConversationSummary {
  readonly id: string;
  /** When its state last changed, in epoch milliseconds. */
  readonly updated: number;
  readonly exposed: boolean;
  readonly private: boolean;
  readonly secret: boolean;
}

export const summaryOf = (
  id: string,
  updated: number,
  { untrusted, readers, secrets }: Summary['seen'],
): ConversationSummary => ({
  id,
  updated,
  exposed: untrusted,
  private: readers !== null,
  secret: secrets > 0,
});

export const turnOf = (tx: Transaction, id: string): number => storedOf(tx.get(SUMMARIES, id), id)?.summary.turn ?? 0;

export const hasConversation = ({ store }: Journal, id: string): Promise<boolean> =>
  store.transact((tx) => tx.get(SUMMARIES, id) !== undefined);

export async function listConversations({ store }: Journal): Promise<ConversationSummary[]> {
  const all: ConversationSummary[] = [];
  for await (const [id, row] of store.list(SUMMARIES)) {
    const { updated, summary } = storedOf(row, id) as Stored;
    all.push(summaryOf(id, updated, summary.seen));
  }
  return all.sort((one, other) => other.updated - one.updated);
}

async function restart(
  journal: Journal,
  id: string,
  now: number,
  type: string,
  keep: (stored: Stored) => Stored | undefined,
): Promise<boolean> {
  const ended = await journal.transact(now, (tx, record) => {
    const stored = storedOf(tx.get(SUMMARIES, id), id);
    const kept = stored && keep(stored);
    if (!kept) return undefined;
    record({ type, conversation: id });
    tx.put(SUMMARIES, id, { ...kept, generation: kept.generation + 1 });
    return kept.generation;
  });
  if (ended !== undefined) await journal.store.clear(FACTS, prefixOf(id, ended));
  return ended !== undefined;
}

/** Ends a conversation: the next call under its id starts clean. False if there is none. */
export const resetConversation = (journal: Journal, id: string, now: number): Promise<boolean> =>
  restart(journal, id, now, 'reset', (stored) => ({ ...stored, updated: now, summary: EMPTY }));

/** Drops the facts of conversations idle since `before`. Their labels stay, so one that is resumed is never clean. */
export async function pruneConversations(journal: Journal, before: number, now: number): Promise<number> {
  const pruned = ({ summary, ...stored }: Stored): Stored | undefined => {
    if (stored.updated >= before || summary.turn + summary.steps === 0) return undefined;
    const seen = { ...summary.seen, anySource: summary.seen.untrusted };
    return { ...stored, summary: { ...summary, turn: 0, steps: 0, seen } };
  };
  let count = 0;
  for (const { id, updated } of await listConversations(journal)) {
    if (updated < before && (await restart(journal, id, now, 'prune', pruned))) count++;
  }
  return count;
}
