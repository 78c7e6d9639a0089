import { type Json, stringsIn } from '../base/json.ts';
import { decodings } from '../base/json-text.ts';
import type { ResolvedResult } from '../kernel/results.ts';
import { resolveLink } from '../values/url.ts';
import { linksIn, percentDecoded, targetsIn } from './links.ts';
import { firstOf, hrefsOf } from './mentions.ts';

// The links that a result showed the model.

const MAX_LINKS = 2_000;
const MAX_SUPPLIED = 50_000;
const MAX_TOKENS = 500;

/** All that the model put into a call: the pages that it asked for, its other values, and the rest of its command lines. */
export interface Supplied {
  readonly pages: readonly string[];
  readonly supplied: readonly Json[];
  readonly lines: readonly string[];
}

/** Tells a link that the model could have put into the result itself, through its own arguments. */
function echoTest({ supplied, lines }: Supplied): (href: string) => boolean {
  const readings = decodings(stringsIn(supplied).join('\n'));
  if (!readings) return () => true;
  const text = percentDecoded(readings.join(' ')).toLowerCase();
  const own = `${text} ${lines.join(' ').toLowerCase()}`;
  // Past either limit, padding could hide anything.
  if (own.length > MAX_SUPPLIED) return () => true;
  const tokens = [...new Set(own.split(/[^a-z0-9]+/))].filter((token) => token.length >= 6 && /\d/.test(token));
  if (tokens.length > MAX_TOKENS) return () => true;
  return (href) => {
    const bare = percentDecoded(href)
      .toLowerCase()
      .replace(/^https?:\/\//, '')
      .replace(/\/$/, '');
    return own.includes(bare) || tokens.some((token) => bare.includes(token));
  };
}

/** A page can show its own address, as in "nothing at /elsewhere.example/4417". */
function addressEchoTest(hrefs: readonly string[]): (href: string) => boolean {
  const pages = hrefs.map((href) => new URL(href));
  const tails = pages.map(({ pathname, search }) => pathname + search).join(' ');
  if (tails.length > MAX_SUPPLIED) return () => true;
  const own = percentDecoded(percentDecoded(tails)).toLowerCase();
  if (!own.includes('.')) return () => false;
  return (href) => {
    const host = new URL(href).hostname;
    return own.includes(host) && !pages.every(({ hostname }) => hostname === host);
  };
}

export function linksShown(text: string, call: Supplied): ResolvedResult['links'] {
  const [page] = call.pages;
  const hrefs = firstOf(linksIn(text), MAX_LINKS).flatMap(hrefsOf);
  for (const target of page === undefined ? [] : firstOf(targetsIn(text), MAX_LINKS)) {
    const url = resolveLink(target, page as string);
    if (url) hrefs.push(url.href);
  }
  if (hrefs.length === 0) return [];
  const tests = [echoTest(call), addressEchoTest(call.pages)];
  const spellings = new Set(hrefs.flatMap((href) => [href, href.replace(/#.*/, '')]));
  return Array.from(spellings, (href) => ({ href, isEcho: tests.some((isEcho) => isEcho(href)) }));
}
