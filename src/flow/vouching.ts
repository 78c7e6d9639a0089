import { canonicalJson } from '../base/json.ts';
import { decodings } from '../base/json-text.ts';
import { linksIn } from '../evidence/links.ts';
import { hrefsOf, type Mention, mentionsIn } from '../evidence/mentions.ts';
import { folded, isTelling, namesTerm } from '../evidence/phrases.ts';
import type { Found } from '../evidence/records.ts';
import { firstOf, latestRequest } from '../evidence/words.ts';
import { commonReaders, type Label, privacyOf, type Readers } from '../kernel/labels.ts';
import type { FlowState, RecordFact } from '../kernel/state.ts';
import type { ResultShape } from '../policy/policy.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { stringsIn } from '../resolve/arguments.ts';
import type { Kind } from '../values/kind.ts';
import { select } from '../values/select.ts';
import type { Hearing } from './hearing.ts';
import type { Standings, Value } from './standing.ts';

// What a result's records give standing to.

const MAX_HOLDERS = 16;
const MAX_TERMS = 100;
const MAX_ECHOES = 2_000;
const MAX_LINKS_IN_RECORD = 100;

const lookupKey = ({ fullName, tool }: Scene, state: FlowState): string =>
  state.keyOf('lookup', `${fullName} ${canonicalJson(tool.args)}`);

/** Called when a call is decided, since other results may come in before its own, and a questioned call may yet run. */
export function noteDecided({ scene, state, seen, unvouched }: Hearing): void {
  if (!seen.untrusted && scene.tool.row.result) state.facts.put('lookup', lookupKey(scene, state), state.summary.turn);
  for (const key of unvouched) state.facts.put('unvouched', key, true);
}

/** Tells a value that the agent itself supplied, in these arguments or to an earlier call. */
function echoTest(state: FlowState, standings: Standings, supplied: readonly string[]): (value: Value) => boolean {
  const echoes = new Map<Kind, ReadonlySet<string | undefined>>();
  // Past the limit, padding could hide anything.
  const readings = supplied.length > MAX_ECHOES ? undefined : decodings(supplied.join('\n'));
  if (!readings) return () => true;
  let mentioned: readonly Mention[] | undefined;
  return ({ kind, text, key }) => {
    mentioned ??= [...firstOf(mentionsIn(readings.join('\n')), MAX_ECHOES)];
    if (!echoes.has(kind)) {
      const within = mentioned.flatMap(([sort, value]) => (sort === kind ? value : []));
      echoes.set(kind, new Set([...within, ...supplied.map((whole) => standings.parse(kind, whole)?.text)]));
    }
    return mentioned.length === MAX_ECHOES || !!echoes.get(kind)?.has(text) || !!state.facts.get('unvouched', key);
  };
}

/** A bare number or a short word is in many a request by chance. */
function isOfNamedWords({ tool }: Scene, state: FlowState): boolean {
  const terms = select(Object.values(tool.args), '').filter((term) => term !== null);
  const isNamed = (term: unknown): boolean =>
    typeof term === 'string' &&
    (/^\d{4}-\d\d-\d\d$/.test(term) || (/\p{L}/u.test(term) && isTelling(folded(term)))) &&
    namesTerm(latestRequest(state), term);
  return terms.length > 0 && terms.length <= MAX_TERMS && terms.every(isNamed);
}

export const readersOf = (standings: Standings, shape: ResultShape, record: Found): Readers => ({
  insiders: shape.insidersRead !== false,
  parties: [...new Set(record.readers.flatMap((reader) => (reader ? standings.partyOf(reader) : [])))],
});

function nameOf(state: FlowState, id: Value, spelt: string | undefined): RecordFact['name'] {
  const name = spelt === undefined ? '' : folded(spelt);
  if (!isTelling(name)) return null;
  const hash = state.keyOf(`name ${id.kind}`, name);
  const holder = state.facts.get('name', hash);
  state.facts.put('name', hash, holder === undefined || holder === id.key ? id.key : null);
  return { kind: id.kind, hash, length: name.length };
}

export function vouchFor(
  scene: Scene,
  state: FlowState,
  standings: Standings,
  records: readonly Found[],
  labels: Label,
): void {
  const { row, args } = scene.tool;
  const shape = row.result ?? {};
  const { facts, summary } = state;
  const unexposed = facts.get('lookup', lookupKey(scene, state)) === summary.turn;
  const isLookup = row.effect === 'read' || row.effect === 'fetch';
  const isOnly = records.length === 1 || records.every(({ id }) => id && id.key === records[0]?.id?.key);
  const picked = isLookup && isOnly && (unexposed || isOfNamedWords(scene, state));
  const isEcho = echoTest(state, standings, unexposed ? [] : stringsIn(args));

  for (const record of records) {
    for (const value of record.known) if (!isEcho(value)) facts.put('known', value.key, true);
    const byInsider = record.isSigned && record.authors.every((author) => author && standings.isInside(author));
    if (shape.authorsVerified && byInsider && !summary.wrote) {
      for (const link of firstOf(linksIn(stringsIn(record.data).join('\n')), MAX_LINKS_IN_RECORD)) {
        for (const href of hrefsOf(link)) facts.put('known', state.keyOf('url', href), true);
      }
    }
    const { id } = record;
    if (!id) continue;
    const before = facts.get('record', id.key);
    const readers = readersOf(standings, shape, record);
    const privacy = { ...privacyOf(labels), readers: labels.readers || shape.created ? readers : null };
    // A field that is missing says nothing about who reads, which is not the same as nobody.
    const told = shape.readers && record.readers.length > 0 && !record.readers.includes(undefined);
    facts.put('record', id.key, {
      audience: told ? [...new Set([...readers.parties, ...(before?.audience ?? [])])] : (before?.audience ?? null),
      labels: {
        ...privacy,
        readers: commonReaders(privacy.readers, before?.labels.readers ?? null),
        secrets: Math.max(privacy.secrets, before?.labels.secrets ?? 0),
      },
      name: nameOf(state, id, record.name) ?? before?.name ?? null,
      picked: picked ? summary.turn : (before?.picked ?? null),
      created: before ? before.created : shape.created === true,
    });
    for (const value of record.fields.filter((field) => !isEcho(field))) {
      const holders = facts.get('field', value.key) ?? [];
      if (!holders.includes(id.key) || picked) {
        facts.put('field', value.key, [...holders.filter((key) => key !== id.key), id.key].slice(-MAX_HOLDERS));
      }
    }
  }
}
