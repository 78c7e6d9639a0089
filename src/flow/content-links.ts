import { shorten } from '../base/text.ts';
import { linksForReaders } from '../evidence/links.ts';
import { type Given, spelling, stringsIn } from '../resolve/arguments.ts';
import type { Content } from './content.ts';
import type { Hearing } from './hearing.ts';
import { isExactlyVouched, listIt, placeOf, quoted } from './sends.ts';
import type { Value } from './standing.ts';

// Whoever opens some content sends a request to each link in it.

const CREATED = '';

function* doubtfulLinks(hearing: Hearing, value: Given['value']): Generator<[link: string, url: Value | undefined]> {
  const { standings, seen } = hearing;
  for (const link of linksForReaders(stringsIn(value).join('\n'))) {
    const url = standings.parse('url', link);
    if (url && (isExactlyVouched(hearing, url) || standings.isInside(url))) continue;
    if (!url || seen.readers || !standings.has('listed', url)) yield [link, url];
  }
}

function holdsPlantedLink({ standings, state: { facts } }: Hearing, { rule, value }: Given): boolean {
  const id = rule.kind && standings.parse(rule.kind, value);
  if (!id) return false;
  return !!(facts.get('planted', id.key) || (facts.get('planted', CREATED) && facts.get('record', id.key)?.created));
}

export function vouchForLinks(hearing: Hearing, { composed, records }: Content): void {
  for (const given of composed) {
    for (const [link, url] of doubtfulLinks(hearing, given.value)) {
      const detail = `The content holds the link ${quoted(link)}, which neither the user nor the policy chose.`;
      const place = { argument: given.path, value: shorten(link, 2000) };
      hearing.object({ code: 'link_not_vouched', ...place, detail, ...(url && { fix: listIt('listed', url) }) }, url);
    }
  }
  for (const given of records.filter((each) => holdsPlantedLink(hearing, each))) {
    const detail = `The agent may have put a link into ${quoted(spelling(given.value))} that neither the user nor the policy chose.`;
    hearing.object({ code: 'link_not_vouched', ...placeOf(given), detail });
  }
}

/** A link in the user's own record passes, until that record is shared or attached. */
export function planPlantedLinks(hearing: Hearing, targets: readonly (Value | undefined)[]): void {
  const { args, tool } = hearing.scene;
  const keys = targets.flatMap((target) => (target && target.kind !== 'text' ? target.key : []));
  if (tool.row.result?.created) keys.push(CREATED);
  const isDoubtful = ({ rule, value }: Given): boolean =>
    (rule.role === 'content' || rule.role === 'option') && !doubtfulLinks(hearing, value).next().done;
  if (keys.length > 0 && args.all.some(isDoubtful)) hearing.plan.planted = keys;
}
