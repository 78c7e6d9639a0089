import { codedError, TidegateError } from '../base/errors.ts';
import { isList, isObject } from '../base/json.ts';
import { REASON_OF } from '../machine/heads.ts';
import { type Capability, type Examined, examineAll } from './examine.ts';
import { isName } from './format.ts';
import { type KeyFinder, type PublicKey, verifyingKey } from './key.ts';
import { isKeyText } from './primitives.ts';
import { invalidTerms } from './terms.ts';

/** Whether a token is good in itself. Its subject, rights and scope are judged against each call. */
export type Verification =
  | { readonly valid: true; readonly reasons: readonly []; readonly capability: Capability }
  | { readonly valid: false; readonly reasons: readonly string[]; readonly message: string };

/** What only a gate can know of a token. */
export interface Standing {
  readonly trusted: boolean;
  readonly revoked: boolean;
  readonly usedUp: boolean;
}

export const DISCHARGE_REQUIRED = 'discharge_required';
export const USES_EXHAUSTED = 'uses_exhausted';

export const refusalOf = ({ code, message }: TidegateError): Verification => ({
  valid: false,
  reasons: [code],
  message,
});

/** Examines one token, with any discharges that come with it. */
export function examineOne(texts: string | readonly string[], findKey: KeyFinder): Examined | TidegateError {
  const all = examineAll(texts, findKey);
  const [first] = all;
  const unread = all.find((item) => item instanceof TidegateError);
  if (unread) return unread;
  if (first && all.length === 1) return first;
  return codedError('malformed_token', `expected one token, and found ${all.length}`);
}

export function verificationOf(token: Examined, now: number, { trusted, revoked, usedUp }: Standing): Verification {
  const { capability, signed, keyRevoked, chainValid, attenuated, dischargedUntil } = token;
  if (!signed) {
    const why = `it was changed, or the key ${capability.key} of "${capability.issuer}" is not known here`;
    return { valid: false, reasons: [REASON_OF.signature], message: why };
  }
  const checks: [holds: boolean, code: string, why: string][] = [
    [trusted, REASON_OF.issuer, `the policy does not trust the issuer "${capability.issuer}"`],
    [now < capability.expires, REASON_OF.expiry, `it expired at ${new Date(capability.expires).toISOString()}`],
    [!revoked && !keyRevoked, REASON_OF.revocation, 'it is revoked'],
    [chainValid, REASON_OF.chain, 'a link hands on what its parent may not'],
    [attenuated, REASON_OF.attenuation, 'a link is wider than its parent'],
    [now < dischargedUntil, DISCHARGE_REQUIRED, "a third party's discharge is missing or has expired"],
    [!usedUp, USES_EXHAUSTED, 'its uses are spent'],
  ];
  const failed = checks.filter(([holds]) => !holds);
  if (failed.length === 0) return { valid: true, reasons: [], capability };
  return { valid: false, reasons: failed.map(([, code]) => code), message: failed.map(([, , why]) => why).join('; ') };
}

export function readPublicKeys(input: unknown): PublicKey[] {
  const wanted = '{issuer, publicKey}, as `tidegate keys public` prints it';
  if (!isList(input)) throw invalidTerms(`public keys must be a list, each ${wanted}`);
  return input.map((item, place) => {
    if (isObject(item) && isName(item.issuer) && isKeyText(item.publicKey)) {
      return { issuer: item.issuer, publicKey: item.publicKey };
    }
    throw invalidTerms(`public key ${place + 1} must be ${wanted}`);
  });
}

/** With no store to ask, revocations and spent uses go unseen. Whoever is given a key for an issuer trusts it. */
export function verifyOffline(texts: string | readonly string[], publicKeys: unknown, now: number): Verification {
  const keys = readPublicKeys(publicKeys).map(({ issuer, publicKey }) => ({
    ...verifyingKey(publicKey),
    issuer,
    revoked: false,
  }));
  const token = examineOne(texts, (issuer, id) => keys.find((key) => key.issuer === issuer && key.id === id));
  if (token instanceof TidegateError) return refusalOf(token);
  return verificationOf(token, now, { trusted: true, revoked: false, usedUp: false });
}
