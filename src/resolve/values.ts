import { posix } from 'node:path';
import { type Json, spelling } from '../base/json.ts';
import { shorten } from '../base/text.ts';
import { carriesLink } from '../evidence/links.ts';
import type { Approvable, ArgumentValue, Audience, Value } from '../kernel/effects.ts';
import { RECIPIENT_STANDING } from '../kernel/standing.ts';
import type { Listing } from '../policy/policy.ts';
import { canonical, hostOfValue, type Kind } from '../values/kind.ts';
import { isUnder, type PathResolver } from '../values/path.ts';
import { wildcard } from '../values/pattern.ts';
import { hostMatches } from '../values/url.ts';
import type { AnalysedCall } from './analysed-call.ts';

// Values in their canonical form, with what the policy says of them.

type Recipient = Extract<Audience, { kind: 'recipient' }>;

function isListed(listing: Listing, kind: Kind, value: string, resolve: PathResolver): boolean {
  const patterns = listing[kind] ?? [];
  if (kind === 'host') return patterns.some((pattern) => hostMatches(pattern, value));
  if (kind === 'path') return patterns.map(resolve).some((folder) => folder !== undefined && isUnder(value, folder));
  if (kind !== 'url') return patterns.some((pattern) => wildcard(pattern, value));
  if (patterns.includes(value)) return true;
  // A host or a prefix does not vouch for the further address that a URL hands it.
  const covered = patterns.some((pattern) => pattern.endsWith('/*') && value.startsWith(pattern.slice(0, -1)));
  return (covered || isListed(listing, 'host', new URL(value).hostname, resolve)) && !carriesLink(value);
}

function spellingsOf({ base, locator }: AnalysedCall, path: string): string[] {
  const { home } = locator.context;
  return locator.namesOf(path).flatMap((name) => {
    const relative = posix.relative(base, name);
    const fromHome = isUnder(name, home) ? [`~${name.slice(home.length)}`] : [];
    return [name, ...fromHome, `./${relative}`, ...(/[./]/.test(relative) ? [relative] : [])];
  });
}

export function parse(call: AnalysedCall, kind: Kind, given: Json): Value | undefined {
  const { policy, locator } = call;
  const text = canonical(kind, given, locator.resolve);
  if (text === undefined) return undefined;
  const isIn = (listing: Listing): boolean => isListed(listing, kind, text, locator.resolve);
  const inside = isIn(policy.insiders) || isIn(policy.owned);
  return {
    kind,
    text,
    key: call.keyOf(kind, text),
    host: hostOfValue(kind, text),
    inside,
    listed: policy.listed[kind]?.includes(text) ? 'exactly' : inside || isIn(policy.listed) ? 'by_pattern' : 'no',
    spellings: kind === 'path' ? spellingsOf(call, text) : undefined,
  };
}

export const argumentValue = (call: AnalysedCall, argument: string, kind: Kind, given: Json): ArgumentValue => ({
  argument,
  kind,
  spelt: shorten(spelling(given), 2000),
  value: parse(call, kind, given),
});

export const recipientOf = (
  call: AnalysedCall,
  argument: string,
  kind: Kind,
  given: Json,
  readBy: Recipient['readBy'],
): Recipient => ({
  kind: 'recipient',
  given: argumentValue(call, argument, kind, given),
  standing: RECIPIENT_STANDING,
  readBy,
});

export const approvable = (call: AnalysedCall, sort: string, identity: string, what: string): Approvable => ({
  key: call.keyOf(sort, identity),
  what,
});
