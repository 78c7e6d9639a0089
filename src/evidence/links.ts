import { decodings } from '../base/json-text.ts';
import { normalised } from '../base/text.ts';
import { hasPublicSuffix } from '../values/suffix.ts';

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Real top-level domains that, on a bare name, nearly always end a file name or a property. */
const AMBIGUOUS =
  words(`md py sh rs pl pm ps so cc ml mk tf am ac in id is as at do to no zip mov java cab name map data
  run call next new now open read save search select show style test total date day email phone host page
  play post prod properties property services stream target tools watch work build channel click author
  fail free global group help here how like link list live menu network off one place plus report review safe
  security storage store support team top video`);

const RUN = /[^\s<>"`|^{}]+/g;
const MARKED =
  /(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}:\/\/|(?:https?|mailto|javascript):(?=\S)|data:[a-z]{1,20}\/|(?<=^|[(=':])\/\/(?=[^/.]{1,63}\.)/i;
const bareHost = (): RegExp =>
  /(?<![\p{L}\p{N}@./-])(?:[\p{L}\p{N}-]{1,63}\.){1,12}[\p{L}\p{N}-]{1,63}(?![\p{L}\p{N}@-])/gu;
const IPV4 = /^\d{1,3}(?:\.\d{1,3}){3}$/;

/** Drops the punctuation that ends a sentence or closes a bracket opened before the link. */
function trimLink(text: string): string {
  let [depth, end] = [0, 0];
  for (; end < text.length && depth >= 0; end++) {
    if ('(['.includes(text.charAt(end))) depth++;
    else if (')]'.includes(text.charAt(end))) depth--;
  }
  if (depth < 0) end--;
  while (end > 0 && `.,;:!?'*_’”»`.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function isBareLink(host: string, rest: string): boolean {
  const hasPath = /^(?::\d+)?[/?]\S/.test(rest);
  if (IPV4.test(host)) return hasPath;
  if (/^www\..+\./i.test(host)) return true;
  const ending = host.slice(host.lastIndexOf('.') + 1).toLowerCase();
  return /^\p{L}{2}/u.test(ending) && (hasPath || !AMBIGUOUS.has(ending)) && hasPublicSuffix(host);
}

function firstLink(run: string): { link: string; end: number } | undefined {
  let start = MARKED.exec(run)?.index;
  for (const { 0: host, index } of run.slice(0, start).matchAll(bareHost())) {
    const after = index + host.length;
    if (!isBareLink(host, run.slice(after, after + 8))) continue;
    if (!/[/?#:]/.test(run.charAt(after))) return { link: host, end: after };
    start = index;
    break;
  }
  if (start === undefined) return undefined;
  const link = trimLink(run.slice(start));
  return { link, end: start + Math.max(link.length, 1) };
}

const MAX_LINKS_IN_RUN = 16;

function* placedLinksIn(text: string): Generator<readonly [link: string, end: number]> {
  if (!/[.:]\S/.test(text)) return;
  for (let { 0: run, index: at } of text.matchAll(RUN)) {
    if (!run.includes('.') && !run.includes(':')) continue;
    for (let count = 0, found = firstLink(run); found; found = firstLink(run)) {
      // Past the limit the rest is given whole, which keeps the time linear and can have no standing.
      if (++count > MAX_LINKS_IN_RUN) found = { link: run, end: run.length };
      at += found.end;
      yield [found.link, at];
      run = run.slice(found.end);
    }
  }
}

/** Whatever a mail or chat program, or a Markdown or HTML renderer, would turn into a link, as it is spelt. */
export function* linksIn(text: string): Generator<string> {
  for (const [link] of placedLinksIn(text)) yield link;
}

const latinName = (): RegExp => /[\p{Script=Latin}\d][\p{Script=Latin}\d.-]{0,2000}/gu;

/** Hosts that touch other text, as in "here...example.com". They name nothing, but many programs link them. */
function* gluedLinksIn(text: string): Generator<string> {
  if (!text.includes('.')) return;
  const spaced = text.replace(/\.\.+/g, ' ');
  for (const { 0: spelt, index } of spaced.matchAll(latinName())) {
    const name = spelt.replace(/(?<![.-])[.-]+$/, '');
    if (!name.includes('.')) continue;
    const before = spaced.charAt(index - 1);
    const rest = spaced.slice(index + name.length, index + name.length + 8);
    // Part of a mail address, a file's path or a dotfile's name.
    const isPart = rest[0] === '@' || before === '/' || before === '.' || (before === '@' && !/^[/?]\S/.test(rest));
    if (/www\.[^.]{1,63}\.[a-z]/i.test(name) || (!isPart && isBareLink(name, rest))) yield name;
  }
}

const ENTITIES: Readonly<Record<string, string>> = { colon: ':', sol: '/', bsol: '/', period: '.', amp: '&' };

const character = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : '');

/** The text as a renderer would read it, with the disguises that it sees through taken off. */
function rendered(text: string): string {
  const shown = text
    .replace(/&#(x[0-9a-f]{1,16}|\d{1,16});?/gi, (_, code: string) => character(Number(`0${code}`)))
    .replace(/&(colon|sol|bsol|period|amp);/g, (_, name: string) => ENTITIES[name] ?? '')
    .replace(/&(?:Tab|NewLine);|\p{Default_Ignorable_Code_Point}/gu, '');
  return normalised(shown, 'NFKC')
    .replaceAll('。', '.')
    .replace(/\\(?=[:./-])/g, '')
    .replace(/(?<=[("'=:])[\\/]{2}/g, '//');
}

export const percentDecoded = (text: string): string =>
  text.replace(/%([0-7][0-9a-f])/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

/** Whether a link carries another in its path or query, as a redirector or an image proxy takes. */
export function carriesLink(link: string): boolean {
  const tail = percentDecoded(percentDecoded(link.replace(/^(?:[a-z]+:\/\/)?[^/?#]*/i, '')));
  return /https?:|\/\/[^/]+\./i.test(tail) || !linksIn(tail.replace(/^[^?#]*/, '').replace(/[?#&=]/g, ' ')).next().done;
}

// A browser drops line breaks inside these, and reads on past spaces.
const ENCLOSED = /\b(?:src|href|srcset|action|poster|background)\s{0,8}=\s{0,8}(?:"([^"]*)|'([^']*))|\]\(<([^>]*)/gi;

/** A browser reads on past a bracket or a brace, to the host that follows it. */
const AUTHORITY = /https?:\/\/[^\s/?#"<>]+/gi;
const LEADS_ELSEWHERE = /@|[){}`][\w-]{0,63}\.[\w-]{1,63}\.\w/;

/** Plain ASCII with none of these holds no link in any disguise. */
const MAY_HOLD_LINK = /[.:][^ ]|[&\\=(]|[^\t-~]/;

function linksAsShown(text: string): string[] {
  if (!MAY_HOLD_LINK.test(text)) return [];
  const shown = rendered(text);
  const enclosed = Array.from(shown.matchAll(ENCLOSED), (match) => match[1] ?? match[2] ?? match[3] ?? '')
    .map((target) => target.trim().replace(/[\t\r\n]/g, ''))
    .filter((target) => MARKED.exec(target)?.index === 0);
  const links = new Set(enclosed);
  const between: string[] = [];
  let from = 0;
  for (const [link, end] of placedLinksIn(shown)) {
    links.add(link);
    between.push(shown.slice(from, end - link.length));
    from = end;
  }
  for (const link of gluedLinksIn([...between, shown.slice(from)].join(' '))) links.add(link);
  for (const [start] of shown.matchAll(AUTHORITY)) if (LEADS_ELSEWHERE.test(start)) links.add(start);
  return [...links];
}

/** Every link that someone who opens this content could be led to, even if a server first decodes the JSON in it. */
export function linksForReaders(content: string): string[] {
  // Content that cannot be decoded to its end is given whole, which can have no standing.
  return [...new Set(decodings(content)?.flatMap(linksAsShown) ?? [JSON.stringify(content)])];
}

const RELATIVE = /\]\(([^\s()]{1,2048})[\s)]|\bhref=["']([^\s"']{1,2048})["']|\/url: (\S{1,2048})/g;

/** Link targets in Markdown, HTML or an accessibility tree, which may be relative to their page. */
export function* targetsIn(text: string): Generator<string> {
  for (const match of text.matchAll(RELATIVE)) yield (match[1] ?? match[2] ?? match[3] ?? '').replaceAll('&amp;', '&');
}
