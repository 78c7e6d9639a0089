import { TidegateError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import type { CapabilityFacts } from '../machine/bundle.ts';
import type { Transaction } from '../store/store.ts';
import { type Examined, examineAll } from '../tokens/examine.ts';
import { type Constraints, satisfies } from '../values/constraint.ts';
import type { PathResolver } from '../values/path.ts';
import type { Keys } from './keys.ts';
import { anyRevoked, isRevoked, revocationRow, revocationRows, spendUse, usesLeft } from './ledger.ts';

export interface Need {
  readonly subject: string;
  readonly object: string;
  readonly right: string;
  readonly args: Json;
  readonly resolve: PathResolver;
  readonly now: number;
  /** What the gate would issue by itself. Undefined: the tool is denied, or outside the agent's scope. */
  readonly issue: { readonly scope?: Constraints | undefined } | undefined;
}

export interface Presentation {
  readonly facts: readonly CapabilityFacts[];
  /** Further codes that explain a lack of authority. They never deny a call that some capability allows. */
  readonly faults: readonly string[];
  /** Counts one use of `facts[index]`. False if it has been revoked or used up since. */
  spend(tx: Transaction, index: number): boolean;
}

interface Held extends Examined {
  readonly revocationRows: readonly string[];
}

type Presenter = (tx: Transaction, need: Need) => Presentation;

const NOTHING: Presentation = { facts: [], faults: [], spend: () => false };

function issueOnDemand(tx: Transaction, { subject, object, right, args, resolve, issue }: Need): Presentation {
  if (!issue) return NOTHING;
  const revokedIn = (tx: Transaction): boolean =>
    anyRevoked(tx) && isRevoked(tx, [revocationRow('subject', subject), revocationRow('object', object)]);
  const facts: CapabilityFacts = {
    subject,
    object,
    rights: [right],
    issuer: 'system',
    unexpired: true,
    revoked: revokedIn(tx),
    inScope: issue.scope === undefined || satisfies(issue.scope, args, resolve),
    delegatable: false,
    signed: true,
    chainValid: true,
    attenuated: true,
  };
  return { facts: [facts], faults: NOTHING.faults, spend: (tx, index) => index === 0 && !revokedIn(tx) };
}

const isEnded = (tx: Transaction, held: Held): boolean =>
  held.keyRevoked || (anyRevoked(tx) && isRevoked(tx, held.revocationRows));

function factsOf(held: Held, now: number, revoked: boolean, inScope: boolean): CapabilityFacts {
  const { capability, signed, chainValid, attenuated } = held;
  const { subject, object, rights, issuer } = capability;
  const unexpired = now < capability.expires;
  const delegatable = capability.depth > 0;
  return { subject, object, rights, issuer, unexpired, revoked, inScope, delegatable, signed, chainValid, attenuated };
}

/** Whether only the trust in its issuer, which is the machine's to judge, could still fail it. */
function suffices(facts: CapabilityFacts, right: string): boolean {
  const sound = facts.signed && facts.chainValid && facts.attenuated && facts.unexpired && !facts.revoked;
  return sound && facts.inScope && facts.rights.includes(right) && right !== 'delegate';
}

function entry<V>(map: Map<string, V>, key: string, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** Verified tokens, indexed so that those for other subjects and objects cost a call nothing. */
class Holdings {
  /** By subject, then object, then issuer. */
  readonly #index = new Map<string, Map<string, Map<string, Held[]>>>();
  readonly #oneBySubject = new Map<string, Held>();
  readonly #oneByObject = new Map<string, Held>();
  #anyOne: Held | undefined;
  #refusals: readonly string[] = [];

  add(token: Examined | TidegateError): void {
    if (token instanceof TidegateError) {
      if (!this.#refusals.includes(token.code)) this.#refusals = [...this.#refusals, token.code];
      return;
    }
    const held = { ...token, revocationRows: revocationRows(token.capability) };
    const { subject, object, issuer } = token.capability;
    const byObject = entry(this.#index, subject, () => new Map());
    const byIssuer = entry(byObject, object, () => new Map());
    entry<Held[]>(byIssuer, issuer, () => []).push(held);
    this.#oneBySubject.set(subject, held);
    this.#oneByObject.set(object, held);
    this.#anyOne = held;
  }

  present(tx: Transaction, need: Need): Presentation {
    const byIssuer = this.#index.get(need.subject)?.get(need.object);
    if (!byIssuer) return this.#witnesses(need);
    const shown: Held[] = [];
    const facts: CapabilityFacts[] = [];
    let faults = this.#refusals;
    for (const candidates of byIssuer.values()) {
      for (const held of candidates) {
        const lack = lackOf(tx, held, need.now);
        if (lack && !faults.includes(lack)) faults = [...faults, lack];
        const fact = factsOf(held, need.now, isEnded(tx, held), !lack && fitsScope(held, need));
        shown.push(held);
        facts.push(fact);
        if (suffices(fact, need.right)) break;
      }
    }
    const spend = (tx: Transaction, index: number): boolean => {
      const held = shown[index];
      return held?.signed === true && !isEnded(tx, held) && spendUse(tx, held.capability);
    };
    return { facts, faults, spend };
  }

  /** With no capability for the call, the nearest misses let the machine say which part is wrong. */
  #witnesses({ subject, object, now }: Need): Presentation {
    const nearest = [this.#oneBySubject.get(subject), this.#oneByObject.get(object) ?? this.#anyOne];
    const facts = nearest.flatMap((held) => (held ? factsOf(held, now, false, true) : []));
    return { ...NOTHING, facts, faults: this.#refusals };
  }
}

function lackOf(tx: Transaction, { signed, capability, dischargedUntil }: Held, now: number): string | undefined {
  if (!signed) return undefined;
  if (!(now < dischargedUntil)) return 'discharge_required';
  return usesLeft(tx, capability) > 0 ? undefined : 'uses_exhausted';
}

/** A forgery's scope is never run, since resolving its paths would touch the disk on a stranger's word. */
const fitsScope = ({ signed, capability }: Held, { args, resolve }: Need): boolean =>
  !signed || capability.lineage.every(({ scope }) => scope === undefined || satisfies(scope, args, resolve));

/** The capabilities that one agent holds. */
export class Wallet {
  /** The facts that the machine needs for one call. Revocations and use counts are read anew each time. */
  readonly present: Presenter;

  private constructor(present: Presenter) {
    this.present = present;
  }

  /** With no tokens supplied, the gate issues the capability for each tool as it is called. */
  static selfIssued(): Wallet {
    return new Wallet(issueOnDemand);
  }

  /** Each text is a token, a discharge or a list of them. The cryptography is done here, once. */
  static fromTokens(texts: string | readonly string[], keys: Keys): Wallet {
    const holdings = new Holdings();
    for (const token of examineAll(texts, keys.findKey)) holdings.add(token);
    return new Wallet((tx, need) => holdings.present(tx, need));
  }

  /** For a sub-agent that acts as its parent's `subject`: only the parent's capabilities for these objects. */
  narrowed(subject: string, objects: Iterable<string>): Wallet {
    const kept = new Set(objects);
    return new Wallet((tx, need) =>
      need.subject === subject && kept.has(need.object) ? this.present(tx, need) : NOTHING,
    );
  }
}
