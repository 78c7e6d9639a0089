import type { Json } from '../base/json.ts';
import { sha256 } from '../base/signing.ts';

/** A row as a database keeps it. */
export interface Row {
  readonly key: string;
  readonly value: string;
  readonly expires: number | null;
  readonly checksum: string;
}

// Databases mangle NUL and lone surrogates, so keys are spelt in printable ASCII, in a way that keeps order and prefixes.
const spell = (text: string): string => (/[^"-}]/.test(text) ? text.replace(/[^"-}]/g, escaped) : text);

const escaped = (unit: string): string =>
  `${unit < '"' ? '!' : '~'}${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const rowKey = (space: string, key: string): string => `${spell(space)} ${spell(key)}`;

export const keyOf = (row: Row): string =>
  row.key
    .slice(row.key.indexOf(' ') + 1)
    .replace(/[!~](.{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Row keys from `from` up to but not including `to`. */
export interface KeyRange {
  readonly from: string;
  readonly to: string;
}

export const keysUnder = (prefix: string): KeyRange => ({ from: prefix, to: `${prefix}\x7f` });

/** No key falls between a row's own and its own followed by the lowest character in use. */
export const keysAfter = (row: Row, { to }: KeyRange): KeyRange => ({ from: `${row.key} `, to });

const checksumOf = (key: string, value: string, expires: number | null): string =>
  sha256(`${key}\n${expires}\n${value}`).slice(0, 16);

export function toRow(key: string, json: Json, expiry: number | undefined): Row {
  const value = JSON.stringify(json);
  const expires = expiry !== undefined && Number.isFinite(expiry) ? expiry : null;
  return { key, value, expires, checksum: checksumOf(key, value, expires) };
}

export const isIntact = ({ key, value, expires, checksum }: Row): boolean =>
  checksum === checksumOf(key, value, expires);
