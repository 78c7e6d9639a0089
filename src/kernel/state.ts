import type { Json } from '../base/json.ts';
import type { Policy } from '../policy/policy.ts';
import type { Kind } from '../values/kind.ts';
import { CLEAN, join, type Label, type Party, privacyOf, type Readers } from './labels.ts';

/** The part of a conversation's state that every call reads. All else is looked up by key, so its size costs nothing. */
export type Summary = {
  /** Counts the user's requests. */
  readonly turn: number;
  /** Counts the untrusted or private things that reached the model. */
  readonly steps: number;
  readonly seen: Label;
  /** Something was written after exposure, so a later read may hand the model its own text back. */
  readonly wrote: boolean;
  readonly pending?: readonly PendingCall[];
  /** The labels of handles that were written somewhere. Any later result may hand their values back. */
  readonly stored?: Label;
};

export type PendingCall = {
  readonly key: string;
  readonly tool: string;
  /** What its files were labelled before it ran. Its result gets these too, whatever it did to them. */
  readonly judged: Label;
  /** All that its result could bring, which counts until that is reported. */
  readonly possible: Label;
  /** It was not admitted, but its host may run it. Admitting it later makes no second call. */
  readonly isForeseen?: boolean;
};

export const EMPTY: Summary = { turn: 0, steps: 0, seen: CLEAN, wrote: false };

export type StepFact = {
  readonly step: number;
  readonly time: number;
  readonly tool: string;
  readonly untrusted: boolean;
  readonly private: boolean;
  readonly secret: boolean;
  readonly provenance: string;
};

export type RecordFact = {
  /** Everyone who can read it. Null: not known. */
  readonly audience: readonly Party[] | null;
  readonly labels: Label;
  readonly name: { readonly kind: Kind; readonly hash: string; readonly length: number } | null;
  /** The request in which a look-up gave it as its only result. */
  readonly picked: number | null;
  readonly created: boolean;
};

/** The labels that a person saw when they approved. */
export type Stamp = { readonly readers: Readers | null; readonly secrets: number };

export type Spending = readonly (readonly [time: number, amount: number, calls: number])[];

/** What a conversation knows, by type of fact. Unless said otherwise the key is the hash of a value. */
type Facts = {
  /** One row: the user's latest request, and the end of their earlier ones. */
  words: { readonly latest: string; readonly earlier: string };
  /** The last request that named it. */
  named: number;
  /** A named amount: true until its exemption is used. */
  amount: boolean;
  known: true;
  /** The agent gave it as a recipient with no standing, so a later result may only be showing that call. */
  unvouched: true;
  /** A path that a secret file was copied to, or a folder above one. The empty key says that there is any. */
  copy: 'here' | 'below';
  /** A record that holds a link without standing. The empty key stands for those that the conversation created. */
  planted: true;
  /** One row: the first question about an attachment since the agent last edited anything. */
  unedited: string;
  source: true;
  /** The step in which it appeared. */
  seen: number;
  /** By step: a call was stopped after it, so no later result joins it. */
  stopped: true;
  link: true;
  absorbed: true;
  record: RecordFact;
  /** The records that hold it in a declared field. */
  field: readonly string[];
  /** The one record with this name, or null if several share it. */
  name: string | null;
  /** A look-up that was decided before exposure, and in which request. */
  lookup: number;
  approved: Stamp & { readonly withdrawals?: number };
  /** By action: a person's no, and the request in which they gave it. */
  refused: { readonly turn: number; readonly time: number };
  /** One row: a tool whose result was private though it showed no record. */
  recordless: string;
  /** By budget. */
  spent: Spending;
  /** By number. */
  step: StepFact;
  /** By label: the step that first brought it. */
  first: number;
  /** By id: what a sub-agent has seen that its parent has not. */
  branch: Label;
  /** By action: the question last asked about it, and the confirmation that answered. */
  question: string;
  confirmation: { readonly text: string; readonly secrets: number; readonly withdrawals?: number };
};

export type TaintedMemory = {
  readonly name: string;
  readonly time: number;
  /** The hash of the file as it was before, so that putting it back clears it. */
  readonly before: string | null;
};

/** What outlives a conversation. */
export type LastingFacts = {
  approved: { readonly what: string; readonly time: number };
  /** How often the approval with this key was taken back. An answer counts only while this is as it was then. */
  withdrawals: number;
  /** A store that a private handle was written to. */
  stored: Label;
  spent: Spending;
  tainted: TaintedMemory;
  /** The hash of a tainted file's content, leading to its `tainted` key. */
  content: string;
  /** One row, so that reads skip the look-ups until something has been tainted. */
  anyTainted: true;
};

export interface Shelf<F extends Record<string, Json>> {
  get<T extends keyof F & string>(type: T, key: string): F[T] | undefined;
  put<T extends keyof F & string>(type: T, key: string, value: F[T]): void;
  delete(type: keyof F & string, key: string): void;
}

export const withdrawalsOf = (lasting: Shelf<LastingFacts>, keys: readonly string[]): number =>
  keys.reduce((sum, key) => sum + (lasting.get('withdrawals', key) ?? 0), 0);

export type ConversationFacts = Facts;

export interface StateParts {
  readonly policy: Policy;
  readonly summary: Summary;
  readonly facts: Shelf<Facts>;
  readonly lasting: Shelf<LastingFacts>;
  readonly hash: (text: string) => string;
  /** The sub-agents with a typed answer that this one runs under, outermost first. */
  readonly branches: readonly string[];
}

/** One conversation's state, for the length of one transaction. */
export class FlowState {
  summary: Summary;
  readonly facts: Shelf<Facts>;
  readonly lasting: Shelf<LastingFacts>;
  readonly hash: (text: string) => string;
  readonly #policy: Policy;
  readonly #branches: readonly string[];

  constructor(parts: StateParts) {
    this.summary = parts.summary;
    this.facts = parts.facts;
    this.lasting = parts.lasting;
    this.hash = parts.hash;
    this.#policy = parts.policy;
    this.#branches = parts.branches;
  }

  get seen(): Label {
    let seen = this.summary.seen;
    for (const id of this.#branches) seen = join(this.#policy, seen, this.facts.get('branch', id) ?? CLEAN);
    return seen;
  }

  /** What a person saw when they approved this value here, unless it has been withdrawn since. */
  approval(key: string): Stamp | undefined {
    const given = this.facts.get('approved', key);
    return given && (given.withdrawals ?? 0) === withdrawalsOf(this.lasting, [key]) ? given : undefined;
  }

  keyOf(kind: string, value: string): string {
    return this.hash(`${kind} ${value}`);
  }

  update(changes: Partial<Summary>): void {
    this.summary = { ...this.summary, ...changes };
  }

  /** Labels only ever grow. A sub-agent with a typed answer keeps its exposure to itself, but not its privacy. */
  absorb(taint: Label): void {
    const branch = this.#branches.at(-1);
    if (branch !== undefined) {
      const own = join(this.#policy, this.facts.get('branch', branch) ?? CLEAN, taint);
      this.facts.put('branch', branch, { ...own, readers: null, secrets: 0 });
    }
    this.update({ seen: join(this.#policy, this.summary.seen, branch === undefined ? taint : privacyOf(taint)) });
  }

  /** What an exposed sub-agent writes can reach its parent, whatever the type of its answer. */
  markWritten(): void {
    if (!this.summary.wrote || this.#branches.length > 0) this.update({ wrote: true, seen: this.seen });
  }
}
