import { TidegateError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import type { Examined } from '../tokens/examine.ts';
import { ScopeIndex } from '../tokens/scope-index.ts';
import type { Constraints } from '../values/constraint.ts';
import type { PathResolver } from '../values/path.ts';
import { revocationRows } from './ledger.ts';

export interface Held extends Examined {
  readonly revocationRows: readonly string[];
  /** Of every link. A forgery has none, since resolving its paths would touch the disk on a stranger's word. */
  readonly scopes: readonly Constraints[];
}

const MAX_SAMPLES = 8;

function entry<V>(map: Map<string, V>, key: string, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** One issuer's capabilities for one subject and object. */
export class Pocket {
  /** The first few, good or not, which explain a refusal. */
  readonly samples: Held[] = [];
  readonly #byRight = new Map<string, ScopeIndex<Held>>();

  add(held: Held): void {
    if (this.samples.length < MAX_SAMPLES) this.samples.push(held);
    if (!held.signed || !held.chainValid || !held.attenuated || held.keyRevoked) return;
    for (const right of held.capability.rights) {
      entry(this.#byRight, right, () => new ScopeIndex<Held>()).add(held, held.scopes);
    }
  }

  /** Lists that hold every capability that could allow the call, each with the latest to expire first. */
  candidates(right: string, args: Json, resolve: PathResolver): readonly (readonly Held[])[] {
    if (this.samples.length === 1) return [this.samples];
    return this.#byRight.get(right)?.candidates(args, resolve) ?? [];
  }
}

/** Examined tokens, filed so that those which cannot allow a call cost it nothing. */
export class Holdings {
  /** The codes of the texts that could not be read. */
  readonly refusals: readonly string[];
  /** By subject, then object, then issuer. */
  readonly #pockets = new Map<string, Map<string, Map<string, Pocket>>>();
  readonly #oneBySubject = new Map<string, Held>();
  readonly #oneByObject = new Map<string, Held>();
  #anyOne: Held | undefined;

  constructor(tokens: readonly (Examined | TidegateError)[]) {
    this.refusals = [...new Set(tokens.flatMap((token) => (token instanceof TidegateError ? token.code : [])))];
    const read = tokens.flatMap((token) => (token instanceof TidegateError ? [] : token));
    for (const token of read.sort((left, right) => right.capability.expires - left.capability.expires)) {
      this.#add(token);
    }
  }

  #add(token: Examined): void {
    const { subject, object, issuer, lineage } = token.capability;
    const scopes = token.signed ? lineage.flatMap(({ scope }) => (scope ? [scope] : [])) : [];
    const held = { ...token, scopes, revocationRows: revocationRows(token.capability) };
    const byObject = entry(this.#pockets, subject, () => new Map<string, Map<string, Pocket>>());
    const byIssuer = entry(byObject, object, () => new Map<string, Pocket>());
    // Forgeries share one pocket, however many issuers they make up.
    entry(byIssuer, token.signed ? issuer : '', () => new Pocket()).add(held);
    this.#oneBySubject.set(subject, held);
    this.#oneByObject.set(object, held);
    this.#anyOne = held;
  }

  pockets(subject: string, object: string): Iterable<Pocket> | undefined {
    return this.#pockets.get(subject)?.get(object)?.values();
  }

  /** With no capability for the call, these let the machine say which of subject and object is wrong. */
  nearestMisses(subject: string, object: string): Held[] {
    return [this.#oneBySubject.get(subject), this.#oneByObject.get(object) ?? this.#anyOne].flatMap(
      (held) => held ?? [],
    );
  }
}
