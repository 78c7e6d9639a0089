import { readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codedError, messageOf } from '../base/errors.ts';
import { ifPresent } from '../base/files.ts';
import { isList, isObject, type Json, type JsonObject, tryParse } from '../base/json.ts';
import { decodeText } from '../base/text.ts';

// Reads the hosts' own settings. Parsers are loaded only when a file needs one, since most hook calls read none.

export const userHome = (env: NodeJS.ProcessEnv): string => env.HOME || env.USERPROFILE || homedir();

export const systemFolder = (linux: string, macOs: string, windows: string): string =>
  process.platform === 'darwin' ? macOs : process.platform === 'win32' ? windows : linux;

/** Only a regular file: reading a pipe would stall the hook. */
export const readIfFile = (path: string): Buffer | undefined =>
  ifPresent(() => (statSync(path).isFile() ? readFileSync(path) : undefined));

export const textIfFile = (path: string): string => decodeText(readIfFile(path) ?? new Uint8Array());

export const filesIn = (folder: string): string[] =>
  (ifPresent(() => readdirSync(folder)) ?? []).sort().map((name) => join(folder, name));

export const withAncestors = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...withAncestors(dirname(folder))];

async function parse(path: string, text: string): Promise<unknown> {
  if (path.endsWith('.toml')) return (await import('smol-toml')).parse(text);
  const plain = tryParse(text);
  return plain === undefined ? (await import('./jsonc.ts')).parseJsonc(text) : plain;
}

/** A JSON or TOML file. A missing one is empty. */
export async function readSettings(path: string): Promise<JsonObject> {
  try {
    const text = textIfFile(path);
    const settings = text.trim() === '' ? {} : await parse(path, text);
    return isObject(settings) ? settings : {};
  } catch (cause) {
    throw codedError('invalid_config', `${path}: ${messageOf(cause)}`, { cause });
  }
}

export const textsIn = (value: Json | undefined): string[] =>
  (isList(value) ? value : [value]).filter((item) => typeof item === 'string');
