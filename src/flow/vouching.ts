import { canonicalJson } from '../base/json.ts';
import type { ResultShape } from '../policy/policy.ts';
import { select } from '../values/select.ts';
import { stringsIn } from './arguments.ts';
import { linksIn } from './links.ts';
import { hrefsOf } from './mentions.ts';
import { folded, isTelling, namesTerm } from './phrases.ts';
import type { Found } from './records.ts';
import type { Scene } from './scene.ts';
import type { Standings, Value } from './standing.ts';
import type { FlowState, RecordFact } from './state.ts';
import { commonReaders, privacyOf, type Readers, type Taint } from './taint.ts';
import { firstOf, latestRequest } from './words.ts';

// What a result's records give standing to.

const MAX_HOLDERS = 16;
const MAX_LINKS_IN_RECORD = 100;

const lookupKey = ({ tool }: Scene, state: FlowState): string =>
  state.keyOf('lookup', `${tool.name} ${canonicalJson(tool.args)}`);

/** Called when a call is decided before exposure, since other results may come in before its own. */
export function noteUnexposedLookup(scene: Scene, state: FlowState): void {
  if (scene.tool.row.result) state.facts.put('lookup', lookupKey(scene, state), state.summary.turn);
}

/** A bare number or a short word is in many a request by chance. */
function isOfNamedWords({ tool }: Scene, state: FlowState): boolean {
  const terms = Object.keys(tool.args)
    .flatMap((key) => select(tool.args, key))
    .filter((term) => term !== null);
  const isNamed = (term: unknown): boolean =>
    typeof term === 'string' &&
    (/^\d{4}-\d\d-\d\d$/.test(term) || (/\p{L}/u.test(term) && isTelling(folded(term)))) &&
    namesTerm(latestRequest(state), term);
  return terms.length > 0 && terms.every(isNamed);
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
  labels: Taint,
): void {
  const { row, args } = scene.tool;
  const shape = row.result ?? {};
  const { facts, summary } = state;
  const unexposed = facts.get('lookup', lookupKey(scene, state)) === summary.turn;
  const isLookup = row.effect === 'read' || row.effect === 'fetch';
  const isOnly = records.length === 1 || records.every(({ id }) => id && id.key === records[0]?.id?.key);
  const picked = isLookup && isOnly && (unexposed || isOfNamedWords(scene, state));
  const own = unexposed ? [] : stringsIn(args).slice(0, 200);
  const echoes = new Map<string, ReadonlySet<string | undefined>>();
  const isEcho = ({ kind, key }: Value): boolean => {
    if (!echoes.has(kind)) echoes.set(kind, new Set(own.map((text) => standings.parse(kind, text)?.key)));
    return echoes.get(kind)?.has(key) ?? false;
  };

  for (const record of records) {
    for (const value of record.known) if (!isEcho(value)) facts.put('known', value.key, true);
    const byInsider =
      record.authors.length > 0 && record.authors.every((author) => author && standings.isInside(author));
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
