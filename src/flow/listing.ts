import { carriesLink } from '../evidence/links.ts';
import type { Listing, Policy } from '../policy/policy.ts';
import type { Kind } from '../values/kind.ts';
import { isUnder, type PathResolver } from '../values/path.ts';
import { wildcard } from '../values/pattern.ts';
import { hostMatches } from '../values/url.ts';

export const hostOf = (href: string): string => new URL(href).hostname;

export function isListed(listing: Listing, kind: Kind, value: string, resolve: PathResolver): boolean {
  const patterns = listing[kind] ?? [];
  if (kind === 'host') return patterns.some((pattern) => hostMatches(pattern, value));
  if (kind === 'path') return patterns.map(resolve).some((folder) => folder !== undefined && isUnder(value, folder));
  if (kind !== 'url') return patterns.some((pattern) => wildcard(pattern, value));
  if (patterns.includes(value)) return true;
  // A host or a prefix does not vouch for the further address that a URL hands it.
  const covered = patterns.some((pattern) => pattern.endsWith('/*') && value.startsWith(pattern.slice(0, -1)));
  return (covered || isListed(listing, 'host', hostOf(value), resolve)) && !carriesLink(value);
}

/** An insider or an owned place: they may read private data. */
export const isInside = (policy: Policy, kind: Kind, value: string, resolve: PathResolver): boolean =>
  isListed(policy.insiders, kind, value, resolve) || isListed(policy.owned, kind, value, resolve);
