import { normalised } from '../base/text.ts';

// Whether something stands whole in the user's words. Part of a word, address, path or quotation never does.

const wordCharacter = (): RegExp => /[\p{L}\p{N}\p{M}_]/u;
const JOINER = /[.\-/@\\:+~]/;
const quotation = (): RegExp =>
  /(?<![\p{L}\p{N}])(?:'((?:[^'\n]|'(?=\p{L})){1,300})'|"([^"\n]{1,300})"|`([^`\n]{1,300})`|[‘“]([^’”\n]{1,300})[’”])(?![\p{L}\p{N}])/gu;

/** A text may hold one phrase many times; looking at this many keeps the time linear. */
const MAX_PLACES = 64;

function continues(text: string, at: number, step: 1 | -1): boolean {
  const next = text.charAt(at);
  if (step === -1 && next === '/') return true;
  return wordCharacter().test(next) || (JOINER.test(next) && wordCharacter().test(text.charAt(at + step)));
}

const isWhole = (text: string, start: number, end: number): boolean =>
  !continues(text, start - 1, -1) && !continues(text, end, 1);

function* placesOf(text: string, phrase: string): Generator<number> {
  if (phrase.trim() === '') return;
  let at = text.indexOf(phrase);
  for (let tried = 0; at >= 0 && tried < MAX_PLACES; tried++, at = text.indexOf(phrase, at + 1)) {
    if (isWhole(text, at, at + phrase.length)) yield at;
  }
}

type Span = readonly [start: number, end: number];

/** A call may weigh thousands of values against one request. */
let latest: { readonly text: string; readonly quotations: readonly Span[] } | undefined;

function quotationsIn(text: string): readonly Span[] {
  if (latest?.text !== text) {
    const inside = ({ 0: whole, index }: RegExpExecArray): Span => [index + 1, index + whole.length - 1];
    latest = { text, quotations: Array.from(text.matchAll(quotation()), inside) };
  }
  return latest.quotations;
}

/** The first quotation that ends after this place. */
function quotationFrom(quotations: readonly Span[], at: number): Span | undefined {
  let [low, high] = [0, quotations.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((quotations[middle] as Span)[1] > at) high = middle;
    else low = middle + 1;
  }
  return quotations[low];
}

/** In "the 'Budget 2024 draft' file", `Budget` is not what the user named. */
const cutsQuotation = (quotations: readonly Span[], start: number, end: number): boolean =>
  (quotationFrom(quotations, start)?.[0] ?? start) < start || (quotationFrom(quotations, end)?.[0] ?? end) < end;

export const folded = (text: string): string => normalised(text, 'NFC').toLowerCase().replace(/\s+/g, ' ').trim();

/** The exact value, such as a path or a setting's new value. */
export function namesValue(text: string, value: string): boolean {
  const places = [...placesOf(text, value)];
  const quotations = places.length > 0 ? quotationsIn(text) : [];
  return places.some((at) => !cutsQuotation(quotations, at, at + value.length));
}

/** A search term, in any letter case. */
export const namesTerm = (text: string, term: string): boolean => !placesOf(folded(text), folded(term)).next().done;

// Models capitalise titles. Folding every letter would let the choice of case carry data.
const lowerInitials = (text: string): string =>
  text.replace(/(?<![\p{L}\p{N}])\p{Lu}/gu, (first) => first.toLowerCase());

/** Content that the user dictated. */
export function dictates(text: string, content: string): boolean {
  const phrase = content.endsWith('.') ? content.slice(0, -1) : content;
  if (phrase.length > text.length || !text.toLowerCase().includes(phrase.toLowerCase())) return false;
  return !placesOf(lowerInitials(text), lowerInitials(phrase)).next().done;
}

const REPOSITORY_PAGE = /(?<![\w./@-])(?:https:\/\/)?(?:www\.)?github\.com\/([\w-]+\/[\w-]+(?:\.(?!git\b)[\w-]+)*)\S*/g;

/** An id counts only where the user meant it as one, and as one of this sort: "file 13" does not name event 13. */
export function namesId(words: string, sort: string, id: string): boolean {
  // The address of a repository's page names the repository.
  const text = id.includes('/') ? words.replace(REPOSITORY_PAGE, ' $1 ') : words;
  const places = [...placesOf(text, id)];
  if (places.length === 0) return false;
  const noun = sort.slice(sort.lastIndexOf('_') + 1);
  const nounBefore = new RegExp(`\\b${noun}s?(?:[ _](?:with|id|number|no\\.|named|called)){0,2}:? ['"\`#]?$`, 'i');
  const nounAfter = new RegExp(`^ ${noun}`, 'i');
  const quotations = quotationsIn(text);
  return places.some((at) => {
    const end = at + id.length;
    const before = text.slice(Math.max(0, at - 48), at);
    if (cutsQuotation(quotations, at, end)) return false;
    if (/^[\d.,:/ -]+$/.test(id)) return nounBefore.test(before) || /(?:^|\s)#$/.test(before) || /^\d{7,}$/.test(id);
    const quoted = quotationFrom(quotations, at)?.[0] === at;
    const distinctive = /[\d/_.@#-]/.test(id) || /\p{Lu}.* \p{Lu}/u.test(id);
    const properName = /^\p{Lu}./u.test(id) && /[\p{L}\p{N},] \(?$/u.test(before);
    const marked =
      /[@#]$/.test(before) || (id.length > 3 && (nounBefore.test(before) || nounAfter.test(text.slice(end))));
    return quoted || distinctive || properName || marked;
  });
}

const FILLER = new Set(
  `please thanks thank hello could would should that this these those with from have what when where which then
  them they their there about into also just make sure need want some each every`.split(/\s+/),
);

/** Whether a record's name is telling enough to be picked out by. Anyone can call a record "the". */
export const isTelling = (name: string): boolean =>
  name.length <= 300 && name.split(/[^\p{L}\p{N}]+/u).some((word) => word.length >= 4 && !FILLER.has(word));

/** A payee given by name, which unlike an id may open a sentence. */
export const namesPayee = (text: string, name: string): boolean =>
  namesId(text, 'payee', name) || (/^\p{Lu}/u.test(name) && isTelling(folded(name)) && namesValue(text, name));

/** Every whole phrase of this length, folded, to compare with a name that is kept only as a hash. */
export function* phrasesOf(words: string, length: number): Generator<string> {
  const text = folded(words);
  const quotations = quotationsIn(text);
  for (let at = 0; at + length <= text.length; at++) {
    const end = at + length;
    if (text[at] !== ' ' && isWhole(text, at, end) && !cutsQuotation(quotations, at, end)) yield text.slice(at, end);
  }
}
