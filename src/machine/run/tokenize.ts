import type { Bundle, CapabilityFacts, ConfirmationFacts, RequestFacts } from '../bundle.ts';
import type { Token } from '../compile/circuit.ts';
import { type Compared, type Layout, TYPE } from '../compile/layout.ts';
import { DELEGATE_RIGHT } from '../vocabulary.ts';

// Heads only ever compare a name with the request's. So a name outside the vocabulary takes its field's spare column
// if it is the request's own, and no column otherwise: two different unknown names never look equal.

type Draft = [type: number, ...columns: number[]];

/** The names that may take the spare columns. */
type Asked = Readonly<Record<Compared, string>>;

function set(token: Draft, column: number | undefined): void {
  if (column !== undefined) token.push(column);
}

const rightColumn = (layout: Layout, asked: Asked, right: string): number | undefined =>
  layout.right.get(right) ?? (right === asked.right ? layout.spare.right : undefined);

function about(layout: Layout, asked: Asked, type: number, subject: string, object: string): Draft {
  const token: Draft = [type];
  set(token, layout.subject.get(subject) ?? (subject === asked.subject ? layout.spare.subject : undefined));
  set(token, layout.object.get(object) ?? (object === asked.object ? layout.spare.object : undefined));
  return token;
}

function requestToken(layout: Layout, asked: Asked, request: RequestFacts): Token {
  const token = about(layout, asked, TYPE.request, request.subject, request.object);
  set(token, rightColumn(layout, asked, request.right));
  set(token, layout.provenance.get(request.provenance));
  if (request.confirm) token.push(layout.bit.confirm);
  return token;
}

function capabilityToken(layout: Layout, asked: Asked, held: CapabilityFacts): Token {
  const { bit } = layout;
  const token = about(layout, asked, TYPE.capability, held.subject, held.object);
  for (const right of held.rights) {
    const column = rightColumn(layout, asked, right);
    if (column !== undefined && !token.includes(column)) token.push(column);
  }
  set(token, layout.issuer.get(held.issuer));
  if (held.unexpired) token.push(bit.expiry);
  if (held.revoked) token.push(bit.revoked);
  if (held.delegatable) token.push(bit.delegatable);
  if (held.signed) token.push(bit.signature);
  if (held.chainValid) token.push(bit.chain);
  if (held.attenuated) token.push(bit.attenuation);
  if (held.inScope) token.push(bit.binding);
  return token;
}

function confirmationToken(layout: Layout, asked: Asked, confirmation: ConfirmationFacts): Token {
  const token = about(layout, asked, TYPE.confirmation, confirmation.subject, confirmation.object);
  set(token, rightColumn(layout, asked, confirmation.right));
  set(token, layout.issuer.get(confirmation.issuer));
  if (confirmation.signed) token.push(layout.bit.signature);
  if (confirmation.bound) token.push(layout.bit.binding);
  return token;
}

/** The request comes first and the capabilities keep their order. The circuit adds the output and policy tokens. */
export function tokenize(layout: Layout, { request, capabilities, confirmations }: Bundle): Token[] {
  const delegating = request.right === DELEGATE_RIGHT;
  // `delegate` always has a column, which leaves the spare one free for the right to be handed on.
  const right = delegating ? (request.handsOn ?? DELEGATE_RIGHT) : request.right;
  const asked: Asked = { subject: request.subject, object: request.object, right };

  const tokens = [requestToken(layout, asked, request)];
  if (delegating) tokens.push([TYPE.handover, layout.right.get(right) ?? layout.spare.right]);
  if (request.objections.length > 0) tokens.push([TYPE.objection]);
  if (request.blocking) tokens.push([TYPE.blocking]);
  for (const held of capabilities) tokens.push(capabilityToken(layout, asked, held));
  for (const confirmation of confirmations) tokens.push(confirmationToken(layout, asked, confirmation));
  return tokens;
}
