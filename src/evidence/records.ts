import { isList, isObject, type Json, type JsonObject } from '../base/json.ts';
import type { Standings, Value } from '../flow/standing.ts';
import type { Fields, ResultShape } from '../policy/policy.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { satisfies } from '../values/constraint.ts';
import type { Kind } from '../values/kind.ts';
import { select } from '../values/select.ts';
import type { Payload } from './payload.ts';

/** One record of a result, read by its row's `result` shape. */
export interface Found {
  readonly data: JsonObject;
  readonly id: Value | undefined;
  readonly name: string | undefined;
  /** Undefined stands for a value that does not parse. */
  readonly authors: readonly (Value | undefined)[];
  /** Every declared field of its own that names an author is there. */
  readonly isSigned: boolean;
  readonly readers: readonly (Value | undefined)[];
  readonly fields: readonly Value[];
  readonly known: readonly Value[];
}

/** As `at`, every value of an object. As a field, the key that the record stands under. */
const EACH = '*';

export const MAX_RECORDS = 5_000;
const MAX_READERS = 1_000;

const readsData = ({ id, name, authors, readers, fields, known }: ResultShape): boolean =>
  name !== undefined ||
  [id, authors, readers, fields, known].some((paths) => Object.keys(paths ?? {}).some((path) => path[0] !== '$'));

/** What is read from several places at once belongs to none of them whole. */
const readsSeveral = ({ tool: { row, view } }: Scene, { readers = {} }: ResultShape): boolean =>
  (row.effect === 'read' || row.effect === 'fetch') &&
  Object.keys(readers).some((path) => path[0] === '$' && select(view, path.slice(1)).length > 1);

/** An empty record gives what the call's own arguments say. */
export function recordOf(scene: Scene, standings: Standings, shape: ResultShape, data: JsonObject): Found {
  const valuesOf = (fields: Fields = {}, withArguments = true): (Value | undefined)[] =>
    Object.entries(fields).flatMap(([path, kind]: [string, Kind]) => {
      if (path[0] === '$' && !withArguments) return [];
      return (path[0] === '$' ? select(scene.tool.view, path.slice(1)) : select(data, path))
        .flatMap((value): readonly Json[] => (isObject(value) ? Object.keys(value) : value === null ? [] : [value]))
        .map((value) => standings.parse(kind, value));
    });
  const vouched = (fields: Fields | undefined): Value[] =>
    valuesOf(fields, false).filter((value) => value !== undefined);
  const ids = valuesOf(shape.id);
  const [name] = shape.name === undefined ? [] : select(data, shape.name);
  const isKnown = !shape.knownIf || satisfies(shape.knownIf, data, scene.locator.resolve);
  const authors = valuesOf(shape.authors);
  const readers = readsSeveral(scene, shape) ? [undefined] : valuesOf(shape.readers);
  const isThere = (path: string): boolean => path[0] === '$' || select(data, path).some((value) => value !== null);
  return {
    data,
    id: ids.length === 1 ? ids[0] : undefined,
    name: typeof name === 'string' ? name : undefined,
    authors,
    isSigned: authors.length > 0 && Object.keys(shape.authors ?? {}).every(isThere),
    readers: readers.length > MAX_READERS ? [...readers.slice(0, MAX_READERS), undefined] : readers,
    fields: vouched(shape.fields),
    known: isKnown ? vouched(shape.known) : [],
  };
}

function placedAt(data: Json, at: string): readonly Json[] {
  if (at !== EACH) return select(data, at);
  if (!isObject(data)) return [null];
  return Object.entries(data).map(([key, each]) => (isObject(each) ? { ...each, [EACH]: key } : null));
}

/** The records of a result, or undefined if it does not have the shape that its row declares. */
export function recordsIn(
  scene: Scene,
  standings: Standings,
  shape: ResultShape,
  payload: Payload,
): Found[] | undefined {
  if (!readsData(shape)) return [recordOf(scene, standings, shape, {})];
  const { data, isError } = payload;
  if (isError || data === undefined || !(isObject(data) || isList(data))) return undefined;
  const records = placedAt(data, shape.at ?? '');
  if (records.length > MAX_RECORDS || !records.every(isObject)) return undefined;
  return records.map((record) => recordOf(scene, standings, shape, record));
}
