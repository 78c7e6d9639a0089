import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { isObject } from '../base/json.ts';
import type { Launch } from '../policy/launch.ts';
import type { ServerEntry } from '../policy/server-entry.ts';
import type { Entry } from './config.ts';
import { expand, folderOf, type Surroundings } from './placeholders.ts';
import type { ProxyCall } from './proxy-call.ts';
import { readSettings } from './settings-file.ts';
import { headersOf, launchOf } from './wrapping.ts';

type Texts = Record<string, string>;

/** What the client would start or contact for this entry. With `call`, the server behind its proxy. */
export function serverOf(entry: Entry, around: Surroundings, call?: ProxyCall): ServerEntry {
  const { name, fields } = entry;
  const { command, args = [], url = '' }: Launch = call?.launch ?? launchOf(entry);
  const fill = (text: string): string => expand(text, entry, around);
  const fillAll = (texts: unknown): Texts =>
    Object.fromEntries(Object.entries(isObject(texts) ? texts : {}).map(([key, text]) => [key, fill(String(text))]));
  if (command === undefined) {
    const token = around.env[call?.bearerEnv ?? String(fields.bearer_token_env_var)];
    const headers = fillAll(call ? fields.env : headersOf(entry));
    return { name, url: fill(url), headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) } };
  }
  const cwd = folderOf(entry, around);
  const envFile = typeof fields.envFile === 'string' ? readSettings(resolve(cwd, fill(fields.envFile))).text : '';
  const env = { ...(envFile && (parseEnv(envFile) as Texts)), ...fillAll(fields.env) };
  return { name, command: fill(command), args: args.map(fill), env, cwd };
}

const PATIENCE_MS = 90_000;

/** Long enough for npx to fetch a package. */
export function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((done, fail) => {
    const timer = setTimeout(() => fail(new Error(`it gave no answer in ${PATIENCE_MS / 1000} seconds`)), PATIENCE_MS);
    work.then(done, fail).finally(() => clearTimeout(timer));
  });
}
