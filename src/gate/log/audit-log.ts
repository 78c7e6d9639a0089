import type { LogEntry, LoggedEvent } from '../../audit/event.ts';
import { type EventFilter, eventsIn, lastOf } from '../../audit/filter.ts';
import { type Bounds, damageReport, type Progress, type Verification, verifyChain } from '../../audit/verify.ts';
import type { Journal } from './journal.ts';

export type { EventFilter };

const beginningOf = ({ after, heads }: Bounds): string => JSON.stringify([after, heads.includes('missing')]);

/** Reads and checks the log while the gate goes on writing to it. */
export class AuditLog {
  readonly #journal: Journal;

  /** @internal */
  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Names the first event that was edited, removed, reordered or cut off, or else any damage to the stored state. */
  async verify({ progress }: { readonly progress?: Progress | undefined } = {}): Promise<Verification> {
    try {
      const result = await this.#verifyChain(progress);
      if (result.ok) await this.#journal.store.checkRows();
      return result;
    } catch (cause) {
      return damageReport(cause);
    }
  }

  /** The events in order, streamed. Throws at one that the gate did not sign. */
  events(filter: EventFilter = {}): AsyncIterable<LoggedEvent> {
    return this.verified(this.entries(filter.from), filter);
  }

  /** The last `count` events that match, oldest first. Reads no further back than it must. */
  async latest(count: number, filter: EventFilter = {}): Promise<LoggedEvent[]> {
    const end = await this.lastSeq();
    const first = filter.from ?? 1;
    for (let span = Math.max(count, 1); ; span *= 16) {
      const from = Math.max(first, end - span + 1);
      const found = await lastOf(count, this.events({ ...filter, from }));
      if (found.length >= count || from === first) return found;
    }
  }

  /** @internal */
  lastSeq(): Promise<number> {
    return this.#journal.store.transact((tx) => tx.lastEntry()?.seq ?? 0);
  }

  /** @internal Throws if an event could not be added now. */
  async checkWritable(): Promise<void> {
    await this.#journal.transact(Date.now(), (tx) => tx.lastEntry());
  }

  /** @internal As they are stored. Until they are `verified` they are only a hint. */
  entries(from?: number): AsyncIterable<LogEntry> {
    return this.#journal.store.entries(from);
  }

  /** @internal */
  verified(entries: AsyncIterable<LogEntry>, filter: EventFilter): AsyncIterable<LoggedEvent> {
    return eventsIn(this.#journal.signer, entries, filter);
  }

  async #verifyChain(progress: Progress | undefined): Promise<Verification> {
    const { store, signer } = this.#journal;
    for (let bounds = await this.#journal.bounds(); ; ) {
      const result = await verifyChain(signer, bounds, store.entries(), progress);
      if (result.ok) return result;
      // The log may have been begun or pruned while it was being read.
      const before = bounds;
      bounds = await this.#journal.bounds();
      if (beginningOf(before) === beginningOf(bounds)) return result;
    }
  }
}
