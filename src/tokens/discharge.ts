import type { KeyObject } from 'node:crypto';
import { codedError } from '../base/errors.ts';
import { canonicalJson, isList, isObject } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import { type Caveat, type Chain, decodeJson, encodeJson, isName, malformed, partsOf } from './format.ts';
import { isKeyText, publicKeyOf, signText, verifyText } from './primitives.ts';
import { identify } from './proof.ts';
import { expiryOf, invalidTerms, LIFETIME, type Lifetime, readTerms } from './terms.ts';

const DEFAULT_LIFETIME_MS = 5 * 60_000;

/** What a third party is asked to vouch for. It holds no secret, and the discharge covers every field. */
export type DischargeRequest = Caveat & {
  readonly capability: string;
  readonly subject: string;
  readonly object: string;
  readonly rights: readonly string[];
};

export function requestsOf(links: Chain): DischargeRequest[] {
  const { object } = links[0];
  return identify(links).flatMap(({ id, link: { caveats = [], subject, rights } }) =>
    caveats.map((caveat) => ({ ...caveat, capability: id, subject, object, rights })),
  );
}

export const encodeRequest = (request: DischargeRequest): string => `tgr1.${encodeJson(request)}`;

export function parseRequest(text: unknown): DischargeRequest {
  const fields = decodeJson(partsOf(text, 'tgr').join('.'));
  if (isObject(fields) && isList(fields.rights) && fields.rights.every(isName) && isKeyText(fields.party)) {
    const { party, condition, capability, subject, object, rights } = fields;
    if (isName(condition) && isName(capability) && isName(subject) && isName(object)) {
      return { party, condition, capability, subject, object, rights: rights as readonly string[] };
    }
  }
  throw malformed('it is not a request for a discharge');
}

const nameOf = (request: DischargeRequest): string => digest('discharge-request', canonicalJson(request));

/** The name by which a caveat knows the holder of this Ed25519 key, private or public. */
export function partyOf(key: KeyObject): string {
  if (key?.asymmetricKeyType !== 'ed25519') throw invalidTerms('the key must be an Ed25519 KeyObject of node:crypto');
  return key.type === 'private' ? publicKeyOf(key) : String(key.export({ format: 'jwk' }).x);
}

/** The text form is tgd1.REQUEST_HASH.EXPIRES.SIGNATURE. */
export function dischargeWith(
  request: DischargeRequest,
  privateKey: KeyObject,
  lifetime: Lifetime,
  now: number,
): string {
  if (partyOf(privateKey) !== request.party || privateKey.type !== 'private') {
    throw codedError('wrong_key', `only the private key of ${request.party} can discharge this`);
  }
  const expires = expiryOf(readTerms(lifetime, LIFETIME), now) ?? Math.floor(now) + DEFAULT_LIFETIME_MS;
  const body = `${nameOf(request)}.${expires}`;
  return `tgd1.${body}.${signText(privateKey, 'discharge', body)}`;
}

export const isDischarge = (text: string): boolean => text.startsWith('tgd');

/** The discharges that came with some tokens. */
export class Discharges {
  readonly #offered = new Map<string, { readonly expires: number; readonly signature: string }[]>();
  readonly #settled = new Map<string, number>();

  /** Throws a TidegateError whose code is the refusal. Add them all before the first `until`. */
  add(text: string): void {
    const [name, expires = '', signature, ...extra] = partsOf(text, 'tgd');
    if (!isKeyText(name) || !/^[1-9]\d{0,15}$/.test(expires) || !signature || extra.length > 0) {
      throw malformed('it is not a discharge');
    }
    const offers = this.#offered.get(name) ?? [];
    offers.push({ expires: Number(expires), signature });
    this.#offered.set(name, offers);
  }

  /** When the party's word for this request runs out, or -Infinity if it gave none. */
  until(request: DischargeRequest): number {
    const name = nameOf(request);
    const until = this.#settled.get(name) ?? this.#verify(name, request.party);
    this.#settled.set(name, until);
    return until;
  }

  #verify(name: string, party: string): number {
    const latestFirst = (this.#offered.get(name) ?? []).sort((left, right) => right.expires - left.expires);
    const valid = latestFirst.find(({ expires, signature }) =>
      verifyText(party, 'discharge', `${name}.${expires}`, signature),
    );
    return valid?.expires ?? -Infinity;
  }
}
