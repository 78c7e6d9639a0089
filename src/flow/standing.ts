import { posix } from 'node:path';
import type { Json } from '../base/json.ts';
import { namesId, namesPayee, namesValue, phrasesOf } from '../evidence/phrases.ts';
import { allRequests, latestRequest } from '../evidence/words.ts';
import type { Party } from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Standing } from '../policy/policy.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { canonical, isAccountNumber, type Kind } from '../values/kind.ts';
import { isUnder } from '../values/path.ts';
import { hostOf, isInside, isListed } from './listing.ts';

/** A value in its one canonical form. */
export interface Value {
  readonly kind: Kind;
  readonly text: string;
  /** Its key among the conversation's facts. */
  readonly key: string;
}

export const ANY_STANDING: readonly Standing[] = ['named', 'designated', 'listed', 'known'];
export const TARGET_STANDING: readonly Standing[] = ['named', 'designated'];

/** Answers who chose a value: the user, the policy, or nobody that counts. */
export class Standings {
  readonly #scene: Scene;
  readonly #state: FlowState;
  /** The hashes of the latest request's phrases, by kind and length. */
  #phrases: Map<string, ReadonlySet<string>> | undefined;

  constructor(scene: Scene, state: FlowState) {
    this.#scene = scene;
    this.#state = state;
  }

  parse(kind: Kind, value: Json): Value | undefined {
    const text = canonical(kind, value, this.#scene.locator.resolve);
    return text === undefined ? undefined : { kind, text, key: this.#state.keyOf(kind, text) };
  }

  partyOf(value: Value): Party {
    return (this.isInside(value) ? '+' : '-') + value.key;
  }

  isInside({ kind, text }: Value): boolean {
    return isInside(this.#scene.policy, kind, text, this.#scene.locator.resolve);
  }

  has(standing: Standing, value: Value, latestOnly = false): boolean {
    const { facts, lasting } = this.#state;
    switch (standing) {
      case 'named':
        return this.#isNamed(value, latestOnly);
      case 'designated':
        return [value.key, ...(facts.get('field', value.key) ?? [])].some((record) => this.#isDesignated(record));
      case 'listed':
        return (
          this.isInside(value) ||
          isListed(this.#scene.policy.listed, value.kind, value.text, this.#scene.locator.resolve)
        );
      case 'known':
        return facts.get('known', value.key) === true;
      case 'approved':
        return this.#state.approval(value.key) !== undefined || lasting.get('approved', value.key) !== undefined;
    }
  }

  /** An address at a site that the conversation has read from is a source too. */
  isSource({ kind, text, key }: Value): boolean {
    const { facts } = this.#state;
    if (facts.get('source', key)) return true;
    const host = kind === 'url' ? hostOf(text) : kind === 'email' || kind === 'host' ? text.split('@').at(-1) : '';
    const labels = host?.split('.') ?? [];
    return labels
      .slice(0, -1)
      .some((_, at) => facts.get('source', this.#state.keyOf('host', labels.slice(at).join('.'))));
  }

  #isNamed({ kind, text, key }: Value, latestOnly: boolean): boolean {
    const state = this.#state;
    if (state.summary.turn === 0) return false;
    if (kind === 'email' || kind === 'url' || kind === 'host' || (kind === 'account' && isAccountNumber(text))) {
      const turn = state.facts.get('named', key);
      return turn !== undefined && (!latestOnly || turn === state.summary.turn);
    }
    const words = latestOnly ? latestRequest(state) : allRequests(state);
    if (kind === 'text') return namesValue(words, text);
    if (kind === 'path') return this.#spellingsOf(text).some((spelt) => namesValue(words, spelt));
    return kind === 'account' ? namesPayee(words, text) : namesId(words, kind.slice('id:'.length), text);
  }

  #spellingsOf(path: string): string[] {
    const { base, locator } = this.#scene;
    const { home } = locator.context;
    return locator.namesOf(path).flatMap((name) => {
      const relative = posix.relative(base, name);
      const fromHome = isUnder(name, home) ? [`~${name.slice(home.length)}`] : [];
      return [name, ...fromHome, `./${relative}`, ...(/[./]/.test(relative) ? [relative] : [])];
    });
  }

  #isDesignated(recordKey: string): boolean {
    const state = this.#state;
    const record = state.facts.get('record', recordKey);
    if (!record) return false;
    if (record.created || record.picked === state.summary.turn) return true;
    const { name } = record;
    if (!name || state.facts.get('name', name.hash) !== recordKey) return false;
    const sort = `${name.kind} ${name.length}`;
    this.#phrases ??= new Map();
    if (!this.#phrases.has(sort)) {
      const phrases = [...phrasesOf(latestRequest(state), name.length)];
      this.#phrases.set(sort, new Set(phrases.map((phrase) => state.keyOf(`name ${name.kind}`, phrase))));
    }
    return !!this.#phrases.get(sort)?.has(name.hash);
  }
}
