import { codedError } from '../base/errors.ts';
import type { Signer } from '../base/signing.ts';
import { eventOf, unseal } from './chain.ts';
import type { LogEntry, LoggedEvent } from './event.ts';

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
  event.seq >= (filter.from ?? 1) &&
  event.time >= (filter.since ?? -Infinity) &&
  MATCHED.every((field) => filter[field] === undefined || filter[field] === event[field]);

/** Throws at an entry that the gate did not sign, whether or not it would match. */
export async function* eventsIn(
  signer: Signer,
  entries: AsyncIterable<LogEntry>,
  filter: EventFilter,
): AsyncIterable<LoggedEvent> {
  for await (const entry of entries) {
    const body = unseal(signer, entry);
    if (body?.seq !== entry.seq) {
      throw codedError('log_damaged', `event ${entry.seq} is not as the gate wrote it: run tidegate audit verify`);
    }
    const event = eventOf(body);
    if (matches(event, filter)) yield event;
  }
}

export async function lastOf(count: number, events: AsyncIterable<LoggedEvent>): Promise<LoggedEvent[]> {
  const kept: LoggedEvent[] = [];
  for await (const event of events) if (kept.push(event) > 2 * count) kept.splice(0, count + 1);
  return kept.slice(Math.max(0, kept.length - count));
}
