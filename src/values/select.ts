import { isList, isObject, type Json, own } from '../base/json.ts';

const spread = (value: Json): readonly Json[] => (isList(value) ? value.flatMap(spread) : [value]);

/** Every value at a dotted path, through lists. Where an item lacks the path, it gives null. */
export function select(data: Json, path: string): readonly Json[] {
  // Nearly every path is one name, and this runs several times for each call.
  if (isObject(data) && path !== '' && !path.includes('.')) return spread(own(data, path) ?? null);
  let found = spread(data);
  for (const key of path === '' ? [] : path.split('.')) {
    found = found.flatMap((value) => spread((isObject(value) ? own(value, key) : undefined) ?? null));
  }
  return found;
}
