/** The fourteen heads, in order. */
export const HEADS = [
  'subject',
  'object',
  'right',
  'issuer',
  'expiry',
  'revocation',
  'provenance',
  'confirmation',
  'scope',
  'delegation',
  'signature',
  'chain',
  'attenuation',
  'flow',
] as const;

export type HeadName = (typeof HEADS)[number];

/** Each head's reason on failure. Flow gives its objections instead. */
export const REASON_OF = {
  subject: 'subject_mismatch',
  object: 'object_mismatch',
  right: 'right_not_granted',
  issuer: 'issuer_not_trusted',
  expiry: 'expired_capability',
  revocation: 'revoked_capability',
  provenance: 'data_has_no_authority',
  confirmation: 'confirmation_required',
  scope: 'scope_violation',
  delegation: 'delegation_not_allowed',
  signature: 'invalid_signature',
  chain: 'delegation_chain_invalid',
  attenuation: 'attenuation_violation',
} as const satisfies Record<Exclude<HeadName, 'flow'>, string>;

export const MISSING_CAPABILITY = 'missing_capability';

export type HeadReason = (typeof REASON_OF)[keyof typeof REASON_OF] | typeof MISSING_CAPABILITY | 'evaluators_disagree';

/** What a capability for the right subject and object must pass as well. */
export const CONDITIONS = [
  'right',
  'issuer',
  'expiry',
  'revocation',
  'scope',
  'delegation',
  'signature',
  'chain',
  'attenuation',
] as const satisfies readonly HeadName[];

export type Condition = (typeof CONDITIONS)[number];
