import { isObject, type Json } from '../base/json.ts';
import { visible } from '../base/text.ts';

function leaves(value: Json, path: string): string[] {
  const entries = isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) return [visible(`${path && `${path}: `}${JSON.stringify(value)}`)];
  const step = (key: string): string => (/^[\w$-]+$/.test(key) ? key : JSON.stringify(key));
  return entries.flatMap(([key, item]) => leaves(item, `${path && `${path}.`}${step(key)}`));
}

/** Every field that differs, whole, with hidden characters spelt out. */
export function difference(before: Json, after: Json): string[] {
  const [old, now] = [new Set(before === null ? [] : leaves(before, '')), new Set(leaves(after, ''))];
  const only = (mark: string, these: Set<string>, those: Set<string>): string[] =>
    [...these].filter((line) => !those.has(line)).map((line) => `${mark} ${line}`);
  return [...only('-', old, now), ...only('+', now, old)];
}
