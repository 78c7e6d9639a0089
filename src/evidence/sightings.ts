import { decodings } from '../base/json-text.ts';
import { hostOf } from '../flow/listing.ts';
import type { Standings, Value } from '../flow/standing.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { stringsIn } from '../resolve/arguments.ts';
import { isLoopback, resolveLink } from '../values/url.ts';
import { linksIn, percentDecoded, targetsIn } from './links.ts';
import { accountsIn, emailsIn, hrefsOf } from './mentions.ts';
import { firstOf } from './words.ts';

// The addresses and links that a result showed the model.

const MAX_SIGHTINGS = 2_000;
const MAX_SUPPLIED = 50_000;
const MAX_TOKENS = 500;

/** The URLs and hosts that a call got its result from. Undefined stands for one that does not parse. */
export function placesReached({ args, commands }: Scene, standings: Standings): (Value | undefined)[] {
  const given = args.withRole('recipient').filter(({ rule }) => rule.kind === 'url' || rule.kind === 'host');
  return [
    ...given.map(({ rule, value }) => standings.parse(rule.kind ?? 'url', value)),
    ...commands.flatMap(({ effects }) => effects.contacts.map(({ kind, address }) => standings.parse(kind, address))),
  ];
}

export const hostOfPlace = ({ kind, text }: Value): string => (kind === 'url' ? hostOf(text) : text);

/** Notes where addresses appeared, for the operator's story. False if there were too many to note. */
export function noteAddresses(state: FlowState, text: string, step: number, asSources: boolean): boolean {
  const emails = [...firstOf(emailsIn(text), MAX_SIGHTINGS + 1)];
  const accounts = [...firstOf(accountsIn(text), MAX_SIGHTINGS + 1)];
  for (const [kind, value] of new Map([...emails, ...accounts].map((mention) => [mention[1], mention])).values()) {
    const key = state.keyOf(kind, value);
    state.facts.put('seen', key, step);
    if (asSources) state.facts.put('source', key, true);
  }
  return emails.length <= MAX_SIGHTINGS && accounts.length <= MAX_SIGHTINGS;
}

/** Tells a link that the model could have put into the result itself, through its own arguments. */
function echoTest({ tool, args, commands }: Scene): (href: string) => boolean {
  const supplied =
    tool.row.detail === 'described' && args.all.length > 0
      ? args.all.filter(({ rule }) => rule.role !== 'recipient' && rule.role !== 'command').map(({ value }) => value)
      : Object.values(tool.args);
  const readings = decodings(stringsIn(supplied).join('\n'));
  if (!readings) return () => true;
  const text = percentDecoded(readings.join(' ')).toLowerCase();
  const addresses = commands.flatMap(({ effects }) => effects.contacts.map(({ address }) => address));
  const line = commands.map((command) =>
    addresses.reduce((rest, address) => rest.replaceAll(address, ' '), command.line),
  );
  const own = `${text} ${line.join(' ').toLowerCase()}`;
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
function addressEchoTest(places: readonly (Value | undefined)[]): (href: string) => boolean {
  const pages = places.flatMap((place) => (place?.kind === 'url' ? new URL(place.text) : []));
  const tails = pages.map(({ pathname, search }) => pathname + search).join(' ');
  if (tails.length > MAX_SUPPLIED) return () => true;
  const own = percentDecoded(percentDecoded(tails)).toLowerCase();
  if (!own.includes('.')) return () => false;
  return (href) => {
    const host = hostOf(href);
    return own.includes(host) && !pages.every(({ hostname }) => hostname === host);
  };
}

/** Whether the model had no hand in the result's text, beyond its arguments. */
function isOthersText(scene: Scene, state: FlowState, places: readonly (Value | undefined)[]): boolean {
  const fromTheWeb = places.length > 0 && places.every((place) => place && !isLoopback(hostOfPlace(place)));
  if (scene.commands.length === 0)
    return !state.summary.wrote || (scene.tool.row.effect === 'fetch' && (fromTheWeb || places.length === 0));
  // A pipeline can rewrite a page into any link at all.
  return (
    fromTheWeb &&
    scene.commands.every(
      ({ line }) => !/[;&|`$<\n]/.test(line.replace(/(?: 2>&1)?(?: ?\| ?(?:head|tail)(?: -[nc])? -?\d+)?$/, '')),
    )
  );
}

export function noteLinks(
  scene: Scene,
  state: FlowState,
  places: readonly (Value | undefined)[],
  text: string,
  step: number,
): void {
  const page = places.find((place) => place?.kind === 'url')?.text;
  const hrefs = new Set([...firstOf(linksIn(text), MAX_SIGHTINGS)].flatMap(hrefsOf));
  for (const target of page === undefined ? [] : firstOf(targetsIn(text), MAX_SIGHTINGS)) {
    const url = resolveLink(target, page as string);
    if (url) hrefs.add(url.href);
  }
  if (hrefs.size === 0) return;
  const followable = isOthersText(scene, state, places);
  const echoTests = [echoTest(scene), addressEchoTest(places)];
  for (const href of hrefs) {
    for (const spelt of new Set([href, href.replace(/#.*/, '')])) {
      const key = state.keyOf('url', spelt);
      if (step > 0) state.facts.put('seen', key, step);
      if (followable && !echoTests.some((isEcho) => isEcho(spelt))) state.facts.put('link', key, true);
    }
  }
}
