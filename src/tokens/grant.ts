import { canonicalJson, type Json } from '../base/json.ts';
import { digest, type Signer } from '../base/signing.ts';
import { mintTicket, readTicket, type TicketKind, type TicketUse } from './ticket.ts';

const GRANT: TicketKind = { prefix: 'tgg1', purpose: 'grant', lifetimeMs: 30_000 };

export interface Action {
  readonly subject: string;
  readonly right: string;
  readonly object: string;
  readonly tool: string;
  readonly server?: string | undefined;
  readonly cwd?: string | undefined;
  readonly args: Json;
}

export type GrantRefusal = 'no_grant' | 'grant_signature_invalid' | 'grant_expired' | 'action_binding_mismatch';

export type GrantCheck =
  | { readonly ok: true; readonly nonce: string; readonly expires: number }
  | { readonly ok: false; readonly code: GrantRefusal };

/** Covers everything that decides what a call does. */
export const actionHash = ({ subject, right, object, tool, server, cwd, args }: Action): string =>
  // The canonical JSON of one list, with the names written in a single pass.
  digest(
    'action',
    `${JSON.stringify([subject, right, object, tool, server, cwd]).slice(0, -1)},${canonicalJson(args)}]`,
  );

export const mintGrant = (signer: Signer, grant: TicketUse & { readonly nonce: string }): string =>
  mintTicket(GRANT, signer, grant.nonce, grant);

/** The caller must still spend the nonce, and remember it at least until `expires`. */
export function checkGrant(signer: Signer, text: unknown, use: TicketUse): GrantCheck {
  if (text === undefined || text === null || text === '') return { ok: false, code: 'no_grant' };
  const ticket = readTicket(GRANT, signer, text, use);
  if (!ticket) return { ok: false, code: 'grant_signature_invalid' };
  if (!ticket.live) return { ok: false, code: 'grant_expired' };
  if (!ticket.bound) return { ok: false, code: 'action_binding_mismatch' };
  return { ok: true, nonce: ticket.payload, expires: ticket.expires };
}
