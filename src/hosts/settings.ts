import { readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codedError, codeOf, messageOf } from '../base/errors.ts';
import { isList, isObject, type Json, type JsonObject, own } from '../base/json.ts';
import { decodeText } from '../base/text.ts';

// Reads the hosts' own settings. Parsers are loaded only when a file needs one, since most hook calls read none.

export const userHome = (env: NodeJS.ProcessEnv): string => env.HOME || env.USERPROFILE || homedir();

export const systemFolder = (linux: string, macOs: string, windows: string): string =>
  process.platform === 'darwin' ? macOs : process.platform === 'win32' ? windows : linux;

function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ENOTDIR') return undefined;
    throw cause;
  }
}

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
  try {
    return JSON.parse(text);
  } catch {
    return (await import('./jsonc.ts')).parseJsonc(text);
  }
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

export const dig = (data: Json | undefined, ...keys: string[]): Json | undefined =>
  keys.reduce((value, key) => (isObject(value) ? own(value, key) : undefined), data);

export const listIn = (value: Json | undefined): readonly Json[] => (isList(value) ? value : []);

export const textsIn = (value: Json | undefined): string[] =>
  (isList(value) ? value : [value]).filter((item) => typeof item === 'string');

/** Matches a command line that holds one choice of each word, in order. It errs towards matching. */
export function wordsPattern(words: readonly (readonly string[])[]): RegExp {
  const literal = (word: string): string => word.replace(/[^\w]/g, '\\$&');
  return new RegExp(words.map((choices) => `(?<!\\w)(?:${choices.map(literal).join('|')})`).join('.*?'), 's');
}

/** For a rule such as `npm publish:*` or `git * main`. */
export const rulePattern = (rule: string): RegExp =>
  wordsPattern((rule.replace(/:\*$/, '').match(/[^\s*'"\\]+/g) ?? []).map((word) => [word]));

/** The patterns of rules written as `Tool(command)`. */
export const toolRules = (rules: readonly string[], tool: RegExp): RegExp[] =>
  rules.flatMap((rule) => {
    const [, name = '', command] = /^(\w+)\((.+)\)$/s.exec(rule) ?? [];
    return command && tool.test(name) ? [rulePattern(command)] : [];
  });
