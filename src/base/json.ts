import { codedError } from './errors.ts';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

export const MAX_DEPTH = 64;
export const MAX_CHARACTERS = 16 * 1024 * 1024;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isList = (value: unknown): value is readonly Json[] => Array.isArray(value);

/** A property that the data itself holds, never one inherited such as `constructor`. */
export const own = <T>(object: Readonly<Record<string, T>>, key: string): T | undefined =>
  Object.hasOwn(object, key) ? object[key] : undefined;

/** The value that these keys lead to, through objects. */
export const dig = (data: Json | undefined, ...keys: readonly string[]): Json | undefined =>
  keys.reduce((value, key) => (isObject(value) ? own(value, key) : undefined), data);

export const listIn = (value: Json | undefined): readonly Json[] => (isList(value) ? value : []);

/** Undefined for text that is not JSON. */
export function tryParse(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Plain assignment would take the key `__proto__` as a new prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (!isObject(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Copies input into frozen plain data, so that what is judged is exactly what is logged and forwarded. */
export function snapshot(input: unknown, place: string): Json {
  let room = MAX_CHARACTERS;
  const path: (string | number)[] = [place];
  const refuse = (code: 'too_large' | 'invalid_input', why: string): never => {
    throw codedError(code, `${path.slice(0, 8).join('.')} ${why}`);
  };
  const child = (key: string | number, value: unknown): Json => {
    if (path.push(key) > MAX_DEPTH) refuse('too_large', `is nested deeper than ${MAX_DEPTH} levels`);
    room -= typeof key === 'string' ? key.length : 0;
    const result = copy(value);
    path.pop();
    return result;
  };
  const copy = (value: unknown): Json => {
    room -= typeof value === 'string' ? value.length + 8 : 8;
    if (room < 0) refuse('too_large', `passes the limit of ${MAX_CHARACTERS} characters`);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (Array.isArray(value)) return Object.freeze(Array.from(value, (item, index) => child(index, item ?? null)));
    if (!isPlainObject(value)) return refuse('invalid_input', 'is not JSON data');
    const object: Record<string, Json> = {};
    for (const key of Object.keys(value)) {
      const item = value[key];
      if (item !== undefined) setOwn(object, key, child(key, item));
    }
    return Object.freeze(object);
  };
  return copy(input);
}

/** RFC 8785. A lone surrogate is written as an escape, so different strings never share bytes. */
export function canonicalJson(value: Json): string {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw codedError('invalid_input', `${value} has no JSON form`);
  }
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (isList(value)) return `[${value.map(canonicalJson).join(',')}]`;
  let text = '';
  for (const key of Object.keys(value).sort()) {
    const item = value[key];
    if (item !== undefined) text += `${text && ','}${JSON.stringify(key)}:${canonicalJson(item)}`;
  }
  return `{${text}}`;
}

export const spelling = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** Every string in some data, keys too. */
export function stringsIn(value: Json, found: string[] = []): string[] {
  if (isList(value)) for (const item of value) stringsIn(item, found);
  else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      found.push(key);
      stringsIn(value[key] ?? null, found);
    }
  } else if (value !== null) found.push(String(value));
  return found;
}
