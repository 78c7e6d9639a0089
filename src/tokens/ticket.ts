import { digest, type Signer } from '../base/signing.ts';

// A ticket is the form that grants and confirmations share: PREFIX.ISSUED.BINDING.PAYLOAD.SIGNATURE.

export interface TicketKind {
  readonly prefix: string;
  readonly purpose: string;
  readonly lifetimeMs: number;
}

/** The one call, in the one conversation, that a ticket is for. */
export interface TicketUse {
  readonly action: string;
  readonly conversation: string;
  readonly now: number;
}

export interface Ticket {
  readonly payload: string;
  readonly expires: number;
  readonly live: boolean;
  readonly bound: boolean;
}

const MAX_TICKET = 8192;

/** Machines that share a store never agree on the time exactly. */
const CLOCK_SKEW_MS = 1000;

const bindingOf = ({ action, conversation }: TicketUse): string =>
  digest('binding', JSON.stringify([action, conversation]));

export function mintTicket(kind: TicketKind, signer: Signer, payload: string, use: TicketUse): string {
  const body = `${kind.prefix}.${Math.floor(use.now)}.${bindingOf(use)}.${payload}`;
  return `${body}.${signer.sign(kind.purpose, body)}`;
}

/** Undefined unless the signer made it. */
export function readTicket(kind: TicketKind, signer: Signer, text: unknown, use: TicketUse): Ticket | undefined {
  if (typeof text !== 'string' || text.length > MAX_TICKET || !text.startsWith(`${kind.prefix}.`)) return undefined;
  const end = text.lastIndexOf('.');
  const body = text.slice(0, end);
  if (!signer.verify(kind.purpose, body, text.slice(end + 1))) return undefined;
  const afterTime = body.indexOf('.', kind.prefix.length + 1);
  const afterBinding = body.indexOf('.', afterTime + 1);
  const issued = Number(body.slice(kind.prefix.length + 1, afterTime));
  const expires = issued + kind.lifetimeMs;
  return {
    payload: body.slice(afterBinding + 1),
    expires,
    live: issued - CLOCK_SKEW_MS <= use.now && use.now < expires,
    bound: body.slice(afterTime + 1, afterBinding) === bindingOf(use),
  };
}
