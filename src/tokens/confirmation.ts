import type { Signer } from '../base/signing.ts';
import type { ConfirmationFacts } from '../machine/bundle.ts';
import { bytesOf } from './primitives.ts';
import { mintTicket, readTicket, type TicketKind, type TicketUse } from './ticket.ts';

const CONFIRMATION: TicketKind = { prefix: 'tgc1', purpose: 'confirmation', lifetimeMs: 10 * 60_000 };

export interface Approval extends TicketUse {
  readonly id: string;
  readonly issuer: string;
  readonly subject: string;
  readonly object: string;
  readonly right: string;
}

export interface Confirmation {
  readonly id: string;
  readonly expires: number;
  readonly facts: ConfirmationFacts;
}

type Payload = [id: string, issuer: string, subject: string, object: string, right: string];

export function mintConfirmation(approver: Signer, approval: Approval): string {
  const payload: Payload = [approval.id, approval.issuer, approval.subject, approval.object, approval.right];
  return mintTicket(CONFIRMATION, approver, Buffer.from(JSON.stringify(payload)).toString('base64url'), approval);
}

/** Undefined unless it is signed, unexpired and made for this very call. The caller must still spend the id. */
export function readConfirmation(approver: Signer, text: unknown, use: TicketUse): Confirmation | undefined {
  const ticket = readTicket(CONFIRMATION, approver, text, use);
  if (!ticket?.live || !ticket.bound) return undefined;
  const [id, issuer, subject, object, right]: Payload = JSON.parse(bytesOf(ticket.payload).toString());
  return { id, expires: ticket.expires, facts: { subject, object, right, issuer, signed: true, bound: true } };
}
