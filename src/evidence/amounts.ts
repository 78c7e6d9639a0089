// A number is an amount only beside a currency, or if it is written as money. "Pay bill 4000" names none.

/** Other codes may be words, as in "TRY 4000" and "ALL 4000", so they count only beside a number with cents. */
const PLAIN_CODES = /^(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|AED)$/;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'ja', 'zh'];
/** The word that two names share stands alone: "dollars". A pound is also a weight, so it needs its full name. */
const NAMED = [['EUR'], ['USD', 'CAD'], ['CHF', 'XAF'], ['INR', 'PKR'], ['MXN', 'ARS'], ['GBP'], ['JPY']];

function* currencyNames(): Generator<string> {
  for (const language of LANGUAGES) {
    for (const codes of NAMED) {
      const formats = codes.map(
        (currency) =>
          new Intl.NumberFormat(language, {
            style: 'currency',
            currency,
            currencyDisplay: 'name',
            notation: 'compact',
          }),
      );
      for (const count of [1, 2]) {
        const [name = '', other = ''] = formats.map((format) =>
          format.format(count).replace(/\d/, '').trim().toLowerCase(),
        );
        yield name;
        yield* name.split(/[\s-]/).filter((word) => word.length > 3 && other.split(/[\s-]/).includes(word));
      }
    }
  }
}

let names: readonly string[] | undefined;

function startsWithName(text: string): boolean {
  names ??= [...new Set(currencyNames())];
  const lower = text.toLowerCase();
  return names.some(
    (name) => lower.startsWith(name) && !/^(?:[\p{sc=Latin}\d_-]|\s?\d)/u.test(lower.slice(name.length)),
  );
}

const NUMBER = /(?<![\d.,:/#@_-])\d+(?:[.,'’\u00a0\u202f]\d+)*(?:k\b)?/g;
// A currency between two numbers belongs to the one that it touches: "invoice 4000 $50".
const CURRENCY_BEFORE = /(?:(?<!\d)(\p{Sc})|(?<!\d\s?)(\p{Sc})[^\S\n]|(?<![\p{L}\d_/-]|\d\s)([A-Z]{3})[^\S\n]?)$/u;
const CURRENCY_AFTER = /^(?:(\p{Sc})(?!\d)|[^\S\n]?(\p{Sc}|[A-Z]{3})(?![\p{L}_({/-]|\s?\d))/u;

/** As in 1,200.50 or 40.00. Other decimals may be versions or sections. */
const AS_MONEY = /\D\d{3}[.,]\d\d$|[.,]00$/;

function isCurrency(match: RegExpExecArray | null, number: string): boolean {
  const mark = match?.slice(1).join('');
  if (!mark) return false;
  if (!/^[A-Z]/.test(mark)) return !/[¢￠]/.test(mark);
  return PLAIN_CODES.test(mark) || (/[.,]\d\d$/.test(number) && Intl.supportedValuesOf('currency').includes(mark));
}

/** "1.200" is read as the smaller number, except in euros. */
function parsed(number: string, inEuros: boolean): number {
  if (number.endsWith('k')) return Math.round(parsed(number.slice(0, -1), false) * 1000);
  if (/^\d+\.\d+$/.test(number) && !(inEuros && /^[1-9]\d{0,2}\.\d{3}$/.test(number))) return Number(number);
  const [, whole, cents = 0] = /^(\d+|[1-9]\d{0,2}(?:,\d\d)*(?:\D\d{3})+)(?:[.,](\d\d?))?$/.exec(number) ?? [];
  return Number(`${whole?.replace(/\D/g, '')}.${cents}`);
}

export function* amountsIn(text: string): Generator<number> {
  for (const { 0: number, index } of text.matchAll(NUMBER)) {
    const before = text.slice(Math.max(0, index - 8), index);
    const after = text.slice(index + number.length, index + number.length + 40);
    const startsWhole = !/\p{sc=Latin}$/u.test(before);
    const endsWhole = !/^(?:[\p{sc=Latin}_@]|\s?%|[:/-]\d)/u.test(after);
    const isAmount =
      (endsWhole && (isCurrency(CURRENCY_BEFORE.exec(before), number) || (startsWhole && AS_MONEY.test(number)))) ||
      (startsWhole &&
        (isCurrency(CURRENCY_AFTER.exec(after), number) || startsWithName(after.replace(/^[^\S\n]/, ''))));
    const value = isAmount ? parsed(number, /(?:€|EUR)\s?$/.test(before) || /^\s?(?:€|eur)/i.test(after)) : Number.NaN;
    if (Number.isFinite(value)) yield value;
  }
}
