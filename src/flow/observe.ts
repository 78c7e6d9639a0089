import { sha256 } from '../base/signing.ts';
import type { Payload } from '../evidence/payload.ts';
import { type Found, recordOf, recordsIn } from '../evidence/records.ts';
import { hostOfPlace, noteAddresses, noteLinks, placesReached } from '../evidence/sightings.ts';
import {
  CLEAN,
  commonReaders,
  includesReaders,
  isClean,
  join,
  joinAll,
  type Label,
  type Readers,
} from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Policy } from '../policy/policy.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { markLeftovers } from './memory.ts';
import { labelOfOrigins, labelOfRow } from './result-labels.ts';
import { Standings, type Value } from './standing.ts';
import { readersOf, vouchFor } from './vouching.ts';

/** A run of results from one tool that add no label is one step, so that it costs the store no write. */
function repeatsLastStep(state: FlowState, tool: string, taint: Label): boolean {
  const { seen, steps } = state.summary;
  const last = taint.secrets > 0 ? undefined : state.facts.get('step', String(steps));
  const sameLabels =
    last?.provenance === taint.provenance && last.untrusted === taint.untrusted && last.private === !!taint.readers;
  const addsNothing =
    seen.untrusted >= taint.untrusted &&
    seen.anySource >= taint.anySource &&
    includesReaders(taint.readers, seen.readers);
  return last?.tool === tool && !last.secret && sameLabels && addsNothing && !state.facts.get('stopped', String(steps));
}

/** Takes in the labels of something that reached the model, and gives its step's number, or 0 if it has none. */
export function takeIn(state: FlowState, tool: string, taint: Label, time: number): number {
  if (isClean(taint)) return 0;
  if (repeatsLastStep(state, tool, taint)) return state.summary.steps;
  const step = state.summary.steps + 1;
  const labels = { untrusted: taint.untrusted, private: taint.readers !== null, secret: taint.secrets > 0 };
  const { seen } = state.summary;
  if (labels.untrusted && !seen.untrusted) state.facts.put('first', 'untrusted', step);
  if (labels.private && !seen.readers) state.facts.put('first', 'private', step);
  if (labels.secret && seen.secrets === 0) state.facts.put('first', 'secret', step);
  state.facts.put('step', String(step), { step, time, tool, ...labels, provenance: taint.provenance });
  state.update({ steps: step });
  state.absorb(taint);
  return step;
}

/** Content that reached the model with no call, such as a tool's description. */
export function absorb(state: FlowState, name: string, taint: Label, text: string, now: number): void {
  const key = state.keyOf('absorbed', JSON.stringify([name, taint, text.length > 0 && sha256(text)]));
  // Adapters repeat this before each call, so that a reset cannot launder what the model still holds.
  if (taint.secrets === 0 && state.facts.get('absorbed', key) && state.seen.untrusted >= taint.untrusted) return;
  state.facts.put('absorbed', key, true);
  const step = takeIn(state, name, taint, now);
  if (taint.untrusted && !noteAddresses(state, text, step, true)) state.absorb({ ...CLEAN, anySource: true });
}

const NO_SUCH_TOOL =
  /^(?:[\s\d:.,'"`-]|\b(?:mcp|error|unknown|tool|no|such|not|found|does|exist|named|is|the|was)\b)*$/i;

/** A dispatcher's bare "no such tool" holds nothing that anyone could have written. */
const isMissingTool = ({ tool }: Scene, { isError, legible, text }: Payload): boolean =>
  isError &&
  legible &&
  tool.through.length > 0 &&
  tool.row.detail === 'undeclared' &&
  text.length < 200 &&
  NO_SUCH_TOOL.test(text.replace(tool.name, ''));

function withReaders(taint: Label, scene: Scene, standings: Standings, records: readonly Found[] | undefined): Label {
  const shape = scene.tool.row.result;
  if (!taint.readers || !shape) return taint;
  const fallback: Readers = { insiders: shape.insidersRead !== false, parties: [] };
  if (!shape.readers) return { ...taint, readers: fallback };
  if (!records) return { ...taint, readers: readersOf(standings, shape, recordOf(scene, standings, shape, {})) };
  const common = records.reduce<Readers | null>(
    (all, record) => commonReaders(all, readersOf(standings, shape, record)),
    null,
  );
  // An empty list shows nobody's data.
  return { ...taint, readers: common ?? (taint.secrets > 0 || shape.at !== undefined ? fallback : null) };
}

/** The labels of a result, with nothing taken in. */
function labelsOf(
  scene: Scene,
  state: FlowState,
  payload: Payload,
): { taint: Label; records: Found[] | undefined; standings: Standings } {
  const { policy, tool } = scene;
  const standings = new Standings(scene, state);
  if (isMissingTool(scene, payload)) return { taint: CLEAN, records: undefined, standings };
  const records = tool.row.result && recordsIn(scene, standings, tool.row.result, payload);
  const tagged = labelOfRow(policy, tool.row);
  const showsNothing = tool.row.result?.emptyIsPublic && holdsNoRecord(payload, records);
  const declared = showsNothing
    ? { ...tagged, readers: null, secrets: 0 }
    : withReaders(tagged, scene, standings, records);
  const { memory, effect } = tool.row;
  const taint = joinAll(policy, [
    declared,
    labelOfOrigins(scene, state, payload, placesReached(scene, standings)),
    (effect !== 'send' && state.summary.stored) || CLEAN,
    (memory !== undefined && state.lasting.get('stored', state.keyOf('memory', memory))) || CLEAN,
  ]);
  return { taint, records, standings };
}

const holdsNoRecord = ({ legible, isError, data, text }: Payload, records: readonly Found[] | undefined): boolean =>
  legible && (isError || data === undefined || text === '' || records?.length === 0);

const NO_RESULT: Payload = { data: undefined, text: '', isError: false, legible: true };

/** What a call's files say as it is about to run, and all that its result could bring. */
export function expectedLabels(scene: Scene, state: FlowState): { judged: Label; possible: Label } {
  const { taint } = labelsOf(scene, state, { ...NO_RESULT, legible: false });
  return {
    judged: scene.isLocal ? labelOfOrigins(scene, state, NO_RESULT, []) : CLEAN,
    possible: { ...taint, anySource: taint.untrusted },
  };
}

function noteSources(state: FlowState, places: readonly (Value | undefined)[], records: readonly Found[] = []): void {
  for (const place of places) {
    if (place) state.facts.put('source', state.keyOf('host', hostOfPlace(place).replace(/^www\./, '')), true);
  }
  for (const { authors, fields } of records) {
    for (const value of [...authors, ...fields]) if (value) state.facts.put('source', value.key, true);
  }
}

/** Labels a result that the model does not get. Its sources are noted now, since revealing it later shows only its text. */
export function observeHidden(scene: Scene, state: FlowState, payload: Payload, now: number): Label {
  const { taint, records, standings } = labelsOf(scene, state, payload);
  markLeftovers(scene, state, now);
  if (taint.untrusted) noteSources(state, placesReached(scene, standings), records);
  return taint;
}

const withAnySource = (policy: Policy, taint: Label): Label => join(policy, taint, { ...CLEAN, anySource: true });

/** Records a result before the model gets it. `added` holds the labels that the caller or a handle brings. */
export function observe(
  scene: Scene,
  state: FlowState,
  payload: Payload,
  added: Label,
  now: number,
  judged = CLEAN,
): Label {
  const { policy, tool } = scene;
  const { taint: own, records, standings } = labelsOf(scene, state, payload);
  const joined = joinAll(policy, [own, added, { ...judged, secrets: own.secrets > 0 ? 0 : judged.secrets }]);
  if (own.readers && tool.row.result?.readers && holdsNoRecord(payload, records))
    state.facts.put('recordless', '', tool.name);
  const taint = joined.untrusted && !payload.legible ? withAnySource(policy, joined) : joined;
  const step = takeIn(state, tool.name, taint, now);
  const places = placesReached(scene, standings);
  // A caller's doubt about a result is doubt about its fields too.
  if (records && !payload.isError && !added.untrusted) vouchFor(scene, state, standings, records, taint);
  markLeftovers(scene, state, now);
  if (!payload.isError) noteLinks(scene, state, places, payload.text, step);
  if (!taint.untrusted) return taint;

  noteSources(state, places, records);
  const authorsKnown = !!records?.every(({ authors }) => authors.length > 0 && !authors.includes(undefined));
  const noted = noteAddresses(state, payload.text, step, !authorsKnown);
  if (!noted && !authorsKnown) state.absorb({ ...CLEAN, anySource: true });
  return taint;
}
