// What a token's holder, a third party or a verifier can do with no gate, no store and no issuer's secret.

import type { KeyObject } from 'node:crypto';
import { type DischargeRequest, dischargeWith, encodeRequest, parseRequest, requestsOf } from '../tokens/discharge.ts';
import { type Capability, capabilityOf } from '../tokens/examine.ts';
import { parseToken } from '../tokens/format.ts';
import type { PublicKey } from '../tokens/key.ts';
import { attenuateToken, delegateToken } from '../tokens/mint.ts';
import type { Delegation, Lifetime, Narrowing } from '../tokens/terms.ts';
import { type Verification, verifyOffline } from '../tokens/verify.ts';

export { partyOf } from '../tokens/discharge.ts';
export type { Caveat } from '../tokens/format.ts';
export type { Terms } from '../tokens/terms.ts';
export type { Capability, Delegation, DischargeRequest, Lifetime, Narrowing, PublicKey, Verification };

/** A narrower token for the same subject. */
export const attenuate = (token: string, narrowing: Narrowing): string => attenuateToken(token, narrowing, Date.now());

/** A token for another subject, no wider than this one, which must hold the right `delegate`. */
export const delegate = (token: string, delegation: Delegation): string => delegateToken(token, delegation, Date.now());

/** What a token claims. Nothing is verified. */
export const inspect = (token: string): Capability => capabilityOf(parseToken(token));

/** Checks one Ed25519 token and its discharges. Only a gate also sees revocations and spent uses. */
export const verify = (texts: string | readonly string[], publicKeys: readonly PublicKey[]): Verification =>
  verifyOffline(texts, publicKeys, Date.now());

/** One text for each third-party caveat, to send to that party. They hold no secret. */
export const dischargeRequests = (token: string): string[] => requestsOf(parseToken(token).links).map(encodeRequest);

/** What a request asks the third party to vouch for. */
export const readRequest = (request: string): DischargeRequest => parseRequest(request);

/** The third party's word, good for five minutes unless `lifetime` says otherwise. */
export const discharge = (request: string, privateKey: KeyObject, lifetime: Lifetime = {}): string =>
  dischargeWith(parseRequest(request), privateKey, lifetime, Date.now());
