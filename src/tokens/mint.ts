import type { ErrorCode } from '../base/error-codes.ts';
import { codedError } from '../base/errors.ts';
import { isList, type JsonObject } from '../base/json.ts';
import { DELEGATE_RIGHT } from '../machine/vocabulary.ts';
import { encodeToken, type Link, lastLink, linkFault, parseToken, type Root } from './format.ts';
import type { Key } from './key.ts';
import { attenuationFault, chainFault, delegationFault } from './lineage.ts';
import { randomText } from './primitives.ts';
import { sealChild, sealRoot } from './proof.ts';
import { type Delegation, expiryOf, invalidTerms, NARROWING, type Narrowing, readTerms, scopeOf } from './terms.ts';

const DEFAULT_LIFETIME_MS = 3_600_000;

const mayDelegate = (rights: unknown): boolean => isList(rights) && rights.includes(DELEGATE_RIGHT);

/** The link that `terms` ask for, with `fields` for whatever they leave out. */
function linkOf<L extends Link>(fields: Omit<L, 'nonce'>, terms: Narrowing, now: number, place: number): L {
  const { rights = fields.rights, depth = fields.depth, scope, uses, caveats } = terms;
  const link: JsonObject = {
    ...(fields as JsonObject),
    nonce: randomText(12),
    rights,
    depth,
    expires: expiryOf(terms, now) ?? fields.expires,
    ...(scope !== undefined && { scope: scopeOf(scope) }),
    ...(uses !== undefined && { uses }),
    ...(caveats !== undefined && { caveats }),
  };
  const fault = linkFault(link, place);
  if (fault) throw invalidTerms(fault);
  return link as L;
}

export type Origin = Pick<Root, 'issuer' | 'issued' | 'subject' | 'object' | 'rights'>;

export function mintRoot(origin: Origin, terms: Narrowing, key: Key & { secret: string }, now: number): string {
  const expires = Math.floor(now) + DEFAULT_LIFETIME_MS;
  const root = linkOf<Root>(
    { ...origin, key: key.id, expires, depth: mayDelegate(origin.rights) ? 1 : 0 },
    terms,
    now,
    0,
  );
  return encodeToken(sealRoot(root, key));
}

function refuseIf(code: ErrorCode, fault: string | undefined): void {
  if (fault) throw codedError(code, fault);
}

/** These checks only spare the holder a useless token. The gate makes its own. */
function derive(text: string, now: number, childOf: (parent: Link) => Link): string {
  const token = parseToken(text);
  const parent = lastLink(token.links);
  refuseIf('expired_capability', now < parent.expires ? undefined : 'the parent has expired');
  const child = sealChild(token, childOf(parent));
  refuseIf('attenuation_violation', attenuationFault(child.links));
  refuseIf('delegation_chain_invalid', chainFault(child.links));
  return encodeToken(child);
}

/** A narrower token for the same subject. */
export function attenuateToken(text: string, input: Narrowing, now: number): string {
  const terms = readTerms(input, NARROWING);
  return derive(text, now, ({ subject, rights, expires, depth }) =>
    linkOf<Link>({ subject, rights, expires, depth }, terms, now, 1),
  );
}

/** A token for another subject, who can hand it on in turn only if its rights name `delegate`. */
export function delegateToken(text: string, input: Delegation, now: number): string {
  const terms = readTerms(input, ['subject', ...NARROWING]);
  return derive(text, now, (parent) => {
    const others = parent.rights.filter((right) => right !== DELEGATE_RIGHT);
    const rights = others.length > 0 ? others : parent.rights;
    const depth = mayDelegate(terms.rights) ? Math.max(0, parent.depth - 1) : 0;
    const child = linkOf<Link>({ subject: terms.subject, rights, expires: parent.expires, depth }, terms, now, 1);
    refuseIf('delegation_not_allowed', delegationFault(parent, child));
    return child;
  });
}
