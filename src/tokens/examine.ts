import { codedError, TidegateError } from '../base/errors.ts';
import type { Constraints } from '../values/constraint.ts';
import { Discharges, isDischarge, requestsOf } from './discharge.ts';
import { type Caveat, lastLink, parseToken, splitTokens, type UnverifiedToken } from './format.ts';
import type { KeyFinder } from './key.ts';
import { attenuationFault, chainFault } from './lineage.ts';
import { identify, proofHolds } from './proof.ts';

export const MAX_TOKENS = 32_768;
const MAX_CHARACTERS = 16 * 1024 * 1024;

/** What a token grants, taking all its links together. */
export interface Capability {
  readonly id: string;
  readonly issuer: string;
  /** When its root was issued, in epoch milliseconds. */
  readonly issued: number;
  /** The id of the issuer's key. */
  readonly key: string;
  readonly subject: string;
  readonly object: string;
  readonly rights: readonly string[];
  /** Epoch milliseconds. It is dead from this instant on. */
  readonly expires: number;
  /** How many more times it can be handed to another subject. */
  readonly depth: number;
  /** From the root to this capability. Every link's scope and uses bind every call. */
  readonly lineage: readonly {
    readonly id: string;
    readonly subject: string;
    readonly expires: number;
    readonly scope?: Constraints | undefined;
    readonly uses?: number | undefined;
    readonly caveats?: readonly Caveat[] | undefined;
  }[];
}

/** Everything about a token that depends on neither the call, the clock nor the store. */
export interface Examined {
  readonly capability: Capability;
  readonly signed: boolean;
  readonly keyRevoked: boolean;
  readonly chainValid: boolean;
  readonly attenuated: boolean;
  /** The instant from which some third party's word is missing. */
  readonly dischargedUntil: number;
}

export function capabilityOf({ links }: UnverifiedToken): Capability {
  const { issuer, issued, key, object } = links[0];
  const { subject, rights, depth } = lastLink(links);
  const lineage = identify(links).map(({ id, link: { subject, expires, scope, uses, caveats } }) => {
    return { id, subject, expires, scope, uses, caveats };
  });
  const expires = Math.min(...links.map((link) => link.expires));
  return { id: lineage.at(-1)?.id ?? '', issuer, issued, key, subject, object, rights, expires, depth, lineage };
}

function examine(token: UnverifiedToken, findKey: KeyFinder, discharges: Discharges): Examined {
  const { links } = token;
  const key = findKey(links[0].issuer, links[0].key);
  const signed = key !== undefined && proofHolds(token, key);
  // A forgery is refused for being one, and no more work is spent on it.
  const requests = signed ? requestsOf(links) : [];
  return {
    capability: capabilityOf(token),
    signed,
    keyRevoked: key?.revoked ?? false,
    chainValid: !signed || chainFault(links) === undefined,
    attenuated: !signed || attenuationFault(links) === undefined,
    dischargedUntil: Math.min(...requests.map((request) => discharges.until(request))),
  };
}

function itemsOf(texts: unknown): unknown[] {
  const lists: unknown[] = Array.isArray(texts) ? texts : [texts];
  const size = lists.reduce<number>((sum, list) => sum + (typeof list === 'string' ? list.length : 1), 0);
  if (size <= MAX_CHARACTERS) {
    const items = lists.flatMap((list) => (typeof list === 'string' ? splitTokens(list) : [list]));
    if (items.length <= MAX_TOKENS) return items;
  }
  throw codedError('too_many_tokens', `the limit is ${MAX_TOKENS} tokens, of ${MAX_CHARACTERS} characters in all`);
}

/** Examines lists of tokens and discharges. What cannot be read gives a refusal in its place, never an exception. */
export function examineAll(texts: string | readonly string[], findKey: KeyFinder): (Examined | TidegateError)[] {
  const discharges = new Discharges();
  const read: (UnverifiedToken | TidegateError)[] = [];
  const noteRefusal = (work: () => void): void => {
    try {
      work();
    } catch (cause) {
      if (!(cause instanceof TidegateError)) throw cause;
      read.push(cause);
    }
  };
  const readItem = (item: unknown): void => {
    if (typeof item === 'string' && isDischarge(item)) discharges.add(item);
    else read.push(parseToken(item));
  };
  noteRefusal(() => {
    for (const item of itemsOf(texts)) noteRefusal(() => readItem(item));
  });
  return read.map((token) => (token instanceof TidegateError ? token : examine(token, findKey, discharges)));
}
