import type { LogEntry, LoggedEvent } from '../../audit/event.ts';
import type { Gate } from '../../gate/gate.ts';

const WINDOW = 4096;

export interface Search {
  readonly field: 'id' | 'conversation';
  readonly value: string;
  readonly most: number;
  /** Nothing that is sought comes before such an event. */
  isFirst(event: LoggedEvent): boolean;
  gone(): boolean;
}

async function* mentioning(entries: AsyncIterable<LogEntry>, text: string, last: number): AsyncIterable<LogEntry> {
  for await (const entry of entries) {
    if (entry.seq > last) return;
    if (entry.body.includes(text)) yield entry;
  }
}

/** The latest events of one decision or conversation. A busy log is long, so it reads backwards and verifies only those. */
export async function historyOf({ audit }: Gate, search: Search): Promise<LoggedEvent[]> {
  const { field, value, most, isFirst, gone } = search;
  let found: LoggedEvent[] = [];
  let last = await audit.lastSeq();
  for (; last > 0 && found.length < most && !found.some(isFirst) && !gone(); last -= WINDOW) {
    const entries = mentioning(audit.entries(Math.max(1, last - WINDOW + 1)), JSON.stringify(value), last);
    const earlier: LoggedEvent[] = [];
    for await (const event of audit.verified(entries, { [field]: value })) earlier.push(event);
    found = [...earlier, ...found];
  }
  return found.slice(-most);
}
