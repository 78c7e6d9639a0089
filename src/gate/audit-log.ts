import { eventOf, unseal } from '../audit/chain.ts';
import type { LoggedEvent } from '../audit/event.ts';
import { ORIGIN, readMark } from '../audit/mark.ts';
import { type Bounds, type Progress, type Verification, verifyChain } from '../audit/verify.ts';
import { TidegateError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import type { LogEntry } from '../store/store.ts';
import { AUDIT_SPACE } from './heads.ts';
import type { Journal } from './journal.ts';

/** An event must match every field that is given. */
export interface EventFilter {
  /** The first `seq` to read. */
  readonly from?: number | undefined;
  /** Epoch milliseconds. */
  readonly since?: number | undefined;
  readonly id?: string | undefined;
  readonly conversation?: string | undefined;
  readonly type?: string | undefined;
  readonly tool?: string | undefined;
  readonly verdict?: string | undefined;
}

const MATCHED = ['id', 'conversation', 'type', 'tool', 'verdict'] as const;

const matches = (event: LoggedEvent, filter: EventFilter): boolean =>
  event.time >= (filter.since ?? -Infinity) &&
  MATCHED.every((field) => filter[field] === undefined || filter[field] === event[field]);

/** Reads and checks the log while the gate goes on writing to it. */
export class AuditLog {
  readonly #journal: Journal;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Names the first event that was edited, removed, reordered or cut off. */
  async verify({ progress }: { readonly progress?: Progress | undefined } = {}): Promise<Verification> {
    const { store, signer } = this.#journal;
    for (let bounds = await this.#bounds(); ; ) {
      const result = await verifyChain(signer, bounds, store.entries(), progress);
      if (result.ok) return result;
      // The log may have been begun or pruned while it was being read.
      const before = bounds;
      bounds = await this.#bounds();
      if (beginningOf(before) === beginningOf(bounds)) return result;
    }
  }

  /** The events in order, streamed. Throws at one that the gate did not sign. */
  async *events(filter: EventFilter = {}): AsyncIterable<LoggedEvent> {
    for await (const entry of this.#journal.store.entries(filter.from)) {
      const event = this.#open(entry);
      if (matches(event, filter)) yield event;
    }
  }

  /** The last `count` events that match, oldest first. Reads no further back than it must. */
  async latest(count: number, filter: EventFilter = {}): Promise<LoggedEvent[]> {
    const end = await this.#journal.store.transact((tx) => tx.lastEntry()?.seq ?? 0);
    const first = filter.from ?? 1;
    for (let span = Math.max(count, 1); ; span *= 16) {
      const from = Math.max(first, end - span + 1);
      const found: LoggedEvent[] = [];
      for await (const event of this.events({ ...filter, from })) {
        if (found.push(event) > 2 * count) found.splice(0, count + 1);
      }
      if (found.length >= count || from === first) return found.slice(Math.max(0, found.length - count));
    }
  }

  #open(entry: LogEntry): LoggedEvent {
    const body = unseal(this.#journal.signer, entry);
    if (body?.seq === entry.seq) return eventOf(body);
    throw new TidegateError('log_damaged', `event ${entry.seq} is not as the gate wrote it: run tidegate audit verify`);
  }

  /** Takes no lock, so that a store that is locked, full or read-only can still be checked. */
  async #bounds(): Promise<Bounds> {
    const { store, signer, heads } = this.#journal;
    const rows = new Map<string, Json>();
    for await (const [key, value] of store.list(AUDIT_SPACE)) rows.set(key, value);
    const checkpoint = rows.get('checkpoint');
    return {
      after: checkpoint === undefined ? ORIGIN : (readMark(signer, 'audit-checkpoint', checkpoint) ?? 'invalid'),
      heads: heads?.all((key) => rows.get(key), 'r') ?? [],
    };
  }
}

const beginningOf = ({ after, heads }: Bounds): string => JSON.stringify([after, heads.includes('missing')]);
