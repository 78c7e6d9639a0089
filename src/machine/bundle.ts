/** Everything that the machine sees. Cryptography, time, scope and flow are settled before, and arrive as bits. */
export interface Bundle {
  readonly request: RequestFacts;
  readonly capabilities: readonly CapabilityFacts[];
  readonly confirmations: readonly ConfirmationFacts[];
}

export interface RequestFacts {
  readonly subject: string;
  readonly object: string;
  readonly right: string;
  /** With the right `delegate`: the right to be handed on. */
  readonly handsOn?: string | undefined;
  readonly provenance: string;
  /** Flow's objections. Head 14 passes when there are none, and otherwise gives them as its reasons. */
  readonly objections: readonly string[];
  /** Under `block` or `strict`: an unsafe call is denied, not escalated. */
  readonly blocking: boolean;
  /** High-risk by its row (`confirm: always`), whatever the vocabulary says. */
  readonly confirm: boolean;
}

export interface CapabilityFacts {
  readonly subject: string;
  readonly object: string;
  readonly rights: readonly string[];
  readonly issuer: string;
  readonly unexpired: boolean;
  readonly revoked: boolean;
  readonly inScope: boolean;
  /** It has delegation depth left. */
  readonly delegatable: boolean;
  readonly signed: boolean;
  readonly chainValid: boolean;
  readonly attenuated: boolean;
}

export interface ConfirmationFacts {
  readonly subject: string;
  readonly object: string;
  readonly right: string;
  readonly issuer: string;
  readonly signed: boolean;
  /** Made for this very action, unexpired and unspent. */
  readonly bound: boolean;
}

export type Verdict = 'allow' | 'escalate' | 'deny';

export type HeadResult = { readonly head: string; readonly passed: boolean };

export interface Ruling {
  readonly verdict: Verdict;
  /** Every failing reason, in head order. Empty on allow. */
  readonly reasons: readonly string[];
  /** The fourteen heads, in order. */
  readonly trace: readonly HeadResult[];
  /** Index of the first capability that passes every authority head. */
  readonly capability: number | undefined;
}

export type EvaluatorName = 'sparse' | 'dense' | 'reference' | 'both';

export interface Machine {
  /** Of the compiled matrices. */
  readonly digest: string;
  decide(bundle: Bundle): Ruling;
}
