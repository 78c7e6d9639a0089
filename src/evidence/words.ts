import type { Value } from '../kernel/effects.ts';
import type { ResolvedWords } from '../kernel/results.ts';
import type { RecordName, Words } from '../kernel/state.ts';
import { amountsIn } from './amounts.ts';
import { firstOf, mentionsIn } from './mentions.ts';
import {
  dictates,
  namesId,
  namesTerm,
  namesValue,
  type Prose,
  phrasesOf,
  proseOf,
  tidied,
  withRepositories,
} from './phrases.ts';

// Addresses, links and amounts are kept as hashes for good. Phrases need the text, of which only this much is kept.
const KEPT_OF_LATEST = 32_000;
const KEPT_OF_EARLIER = 8_000;
const MAX_MENTIONS = 2_000;

/** Cuts at white space, since half an address could read as a whole one. */
const tail = (text: string, most: number): string =>
  text.length <= most ? text : text.slice(-most).replace(/^\S*/, '');

function ends(text: string): string {
  if (text.length <= KEPT_OF_LATEST) return text;
  const head = text.slice(0, KEPT_OF_LATEST / 2);
  const cut = Math.max(head.lastIndexOf(' '), head.lastIndexOf('\n'), 0);
  return `${head.slice(0, cut)}\n…\n${tail(text, KEPT_OF_LATEST / 2)}`;
}

export function resolveWords(words: string): ResolvedWords {
  const text = ends(words);
  return { text, mentions: firstOf(mentionsIn(words), MAX_MENTIONS), amounts: firstOf(amountsIn(text), MAX_MENTIONS) };
}

/** What is kept of these requests once another follows. A quotation is kept whole or not at all. */
export function asEarlier(words: Words | undefined): string {
  const text = words ? `${words.earlier}\n…\n${words.latest}` : '';
  const cut = text.length - tail(text, KEPT_OF_EARLIER).length;
  const split = cut > 0 ? proseOf(text).quotations.find(([start, end]) => start <= cut && cut <= end) : undefined;
  return text.slice(split ? split[1] + 1 : cut);
}

/** Says what the user's words name. A call may ask about thousands of values, so each reading of them is made once. */
export class Wording {
  readonly #latest: string;
  readonly #all: string;
  readonly #hash: (text: string) => string;
  readonly #readings = new Map<string, Prose>();
  readonly #names = new Map<string, ReadonlySet<string>>();

  constructor(words: Words | undefined, hash: (text: string) => string) {
    this.#latest = words?.latest ?? '';
    this.#all = words ? `${words.latest}\n…\n${words.earlier}` : '';
    this.#hash = hash;
  }

  names({ kind, text, spellings }: Value, latestOnly: boolean): boolean {
    if (kind === 'text' || kind === 'path') {
      return (spellings ?? [text]).some((spelt) => namesValue(this.#read(latestOnly), spelt));
    }
    const prose = this.#read(latestOnly, text.includes('/') ? withRepositories : undefined);
    return namesId(prose, kind === 'account' ? 'payee' : kind.slice('id:'.length), text);
  }

  /** A record's name is kept only as a hash, so every phrase of its length is hashed. */
  namesRecord({ kind, hash, length }: RecordName): boolean {
    const sort = `${kind} ${length}`;
    const hashOf = (phrase: string): string => this.#hash(`name ${kind} ${phrase}`);
    const names = this.#names.get(sort) ?? new Set(Array.from(phrasesOf(this.#read(true, tidied), length), hashOf));
    this.#names.set(sort, names);
    return names.has(hash);
  }

  namesTerms(terms: readonly string[]): boolean {
    return terms.length > 0 && terms.every((term) => namesTerm(this.#read(true, tidied), term));
  }

  dictates(text: string): boolean {
    return dictates(this.#all, text);
  }

  #read(latestOnly: boolean, prepare?: (words: string) => string): Prose {
    const sort = `${latestOnly} ${prepare === tidied} ${prepare === withRepositories}`;
    const words = latestOnly ? this.#latest : this.#all;
    const prose = this.#readings.get(sort) ?? proseOf(prepare?.(words) ?? words);
    this.#readings.set(sort, prose);
    return prose;
  }
}
