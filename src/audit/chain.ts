import { isObject } from '../base/json.ts';
import type { Signer } from '../base/signing.ts';
import type { AuditEvent, Digests, LogEntry, LoggedEvent } from './event.ts';
import { LOG_VERSION, type Mark, unknownVersion } from './mark.ts';

const PURPOSE = 'audit-entry';

/** The signed text of an entry. `prev` is the signature of the entry before it. */
export interface Body {
  readonly v: number;
  readonly seq: number;
  readonly prev: string;
  readonly time: number;
  readonly digests: Digests;
  readonly event: AuditEvent;
}

export type Seal = (after: Mark, time: number, event: AuditEvent) => LogEntry;

/** Makes the function that links an event to the chain. It runs for every event, so the fixed part is written once. */
export function sealer(signer: Signer, { policy, machine }: Digests): Seal {
  const digests = JSON.stringify({ policy, machine });
  return (after, time, event) => {
    const seq = after.seq + 1;
    const link = `"v":${LOG_VERSION},"seq":${seq},"prev":${JSON.stringify(after.signature)}`;
    const body = `{${link},"time":${JSON.stringify(time)},"digests":${digests},"event":${JSON.stringify(event)}}`;
    return { seq, body, signature: signer.sign(PURPOSE, body) };
  };
}

export const isSigned = (signer: Signer, { body, signature }: LogEntry): boolean =>
  typeof body === 'string' && typeof signature === 'string' && signer.verify(PURPOSE, body, signature);

/** Undefined unless the entry is as the gate wrote it. Where it stands in the chain is not checked here. */
export function unseal(signer: Signer, entry: LogEntry): Body | undefined {
  if (!isSigned(signer, entry)) return undefined;
  const body: Body = JSON.parse(entry.body);
  if (body.v !== LOG_VERSION) throw unknownVersion(`event ${entry.seq}`, body.v);
  return isObject(body.event) ? body : undefined;
}

export const eventOf = ({ seq, time, digests, event }: Body): LoggedEvent => ({ ...event, seq, time, digests });
