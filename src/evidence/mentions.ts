import type { Addresses, Mention } from '../kernel/results.ts';
import { canonical, isAccountNumber } from '../values/kind.ts';
import { parseUrl } from '../values/url.ts';
import { linksIn } from './links.ts';

const MAX_ADDRESSES = 2_000;

const noPaths = (): undefined => undefined;

// Each pattern starts only at the edge of a token and takes it whole, so part of an address never counts as one.
const emailAddress = (): RegExp =>
  /(?<![\p{L}\p{N}._+%!=@-]|[\p{L}\p{N}]')[\p{L}\p{N}][\p{L}\p{N}._+'%!=-]{0,63}@[\p{L}\p{N}._@-]+/gu;
const ACCOUNT =
  /(?<![\w./@-])(?:[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: \d{1,3})?|[A-Za-z]{0,4}\d[\w-]{5,48})(?![\w@/-]|\.\w)/g;
const DATE = /^\d{4}-\d\d?-\d\d?(?:T.*)?$|^\d\d?-\d\d?-\d{4}$/;

export function firstOf<T>(items: Iterable<T>, most: number): T[] {
  const first: T[] = [];
  for (const item of items) if (first.push(item) >= most) break;
  return first;
}

function* emailsIn(text: string): Generator<Mention> {
  if (!text.includes('@')) return;
  for (const [spelt] of text.matchAll(emailAddress())) {
    const address = canonical('email', spelt.slice(0, 400).replace(/(?<![._-])[._-]+$/, ''), noPaths);
    if (address) yield ['email', address];
  }
}

function* accountsIn(text: string): Generator<Mention> {
  for (const [spelt] of text.matchAll(ACCOUNT)) {
    const account = isAccountNumber(spelt) && !DATE.test(spelt) && canonical('account', spelt, noPaths);
    if (account) yield ['account', account];
  }
}

/** The addresses and accounts in text that anyone may have written. */
export function addressesIn(text: string): Addresses {
  const lists = [emailsIn(text), accountsIn(text)].map((each) => firstOf(each, MAX_ADDRESSES + 1));
  const found = new Map(lists.flat().map((mention) => [mention[1], mention]));
  return { found: [...found.values()], complete: lists.every(({ length }) => length <= MAX_ADDRESSES) };
}

/** A link written with no scheme stands for both. */
export function hrefsOf(link: string): string[] {
  const spellings = /^https?:/i.test(link) ? [link] : [`https://${link}`, `http://${link}`];
  return spellings.flatMap((spelling) => parseUrl(spelling)?.href ?? []);
}

/** People leave out the space after a full stop: "see corp.com.Then tell me". */
const spaced = (text: string): string => text.replace(/(?<=\.(?:com|org|net))\.(?=[A-Z][a-z]+\s)/g, '. ');

/** The addresses, links, hosts and accounts that stand whole in the user's words. */
export function* mentionsIn(words: string): Generator<Mention> {
  const text = spaced(words);
  yield* emailsIn(text);
  yield* accountsIn(text);
  for (const link of linksIn(text)) {
    for (const href of hrefsOf(link)) {
      yield ['url', href];
      yield ['host', new URL(href).hostname];
    }
  }
}
