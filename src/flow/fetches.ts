import { carriesLink } from '../evidence/links.ts';
import type { Given } from '../resolve/arguments.ts';
import { isLoopback } from '../values/url.ts';
import type { Hearing } from './hearing.ts';
import { hostOf } from './listing.ts';
import { LINKS_AFTER_PRIVATE, LINKS_AFTER_SECRET } from './plan.ts';
import { clearRecipient, isExactlyVouched, vouchForRecipient } from './sends.ts';
import type { Value } from './standing.ts';

export const isOwnMachine = ({ kind, text }: Value): boolean =>
  kind === 'url' ? isLoopback(hostOf(text)) && !carriesLink(text) : kind === 'host' && isLoopback(text);

function followsSeenLink({ scene, state, seen, plan }: Hearing, address: Value): boolean {
  if (scene.tool.row.fetchSeenLinks === false || !state.facts.get('link', address.key)) return false;
  // Each choice among links tells their author a few bits.
  if (seen.readers) plan.charges.push({ budget: LINKS_AFTER_PRIVATE, amount: 0, calls: 1 });
  if (seen.secrets > 0) plan.charges.push({ budget: LINKS_AFTER_SECRET, amount: 0, calls: 1 });
  return true;
}

function carriesNothing(hearing: Hearing, given: Given, address: Value): boolean {
  if (given.rule.standing && !hearing.vouches(given.rule.standing, address)) return false;
  if (isOwnMachine(address) || isExactlyVouched(hearing, address)) return true;
  if (!hearing.seen.readers && hearing.scene.tool.row.fetchBeforePrivate !== false) return true;
  return followsSeenLink(hearing, address);
}

/** Only the address leaves. One that the model composed is content for whoever runs that host. */
export function judgeFetch(hearing: Hearing, given: Given): Value | undefined {
  const address = hearing.standings.parse(given.rule.kind ?? 'url', given.value);
  if (address && carriesNothing(hearing, given, address)) return address;
  vouchForRecipient(hearing, given);
  clearRecipient(hearing, given, address, hearing.seen, true);
  return address;
}
