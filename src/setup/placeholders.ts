import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { codedError } from '../base/errors.ts';
import { own } from '../base/json.ts';
import { clientOf } from './clients.ts';
import type { Entry } from './config.ts';

export interface Environment {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Fills in placeholders as the entry's client would. Only for starting a server: files keep them as written. */
export function expand(text: string, { place, project }: Entry, { cwd, env }: Environment): string {
  const form = clientOf(place.client)?.placeholders;
  if (form === 'none') return text;
  const folder = project ?? cwd;
  const editor = { workspaceFolder: folder, workspaceFolderBasename: basename(folder), userHome: homedir() };
  const known: Record<string, string> = { ...editor, pathSeparator: sep, '/': sep, cwd };
  const braced = form === 'bare' ? text.replace(/\$([A-Za-z_]\w*)/g, (_, name) => `\${${name}}`) : text;
  return braced.replace(/\$\{([^{}]+)\}/g, (whole, inside: string) => {
    const [name = '', ...fallback] = inside.replace(/^env:/, '').split(':-');
    const value = own(known, name) ?? own(env, name) ?? (fallback.length > 0 ? fallback.join(':-') : undefined);
    if (value === undefined) throw codedError('unknown_placeholder', `only the client can fill in ${whole}`);
    return value;
  });
}

/** The folder that the entry's server starts in. */
export function folderOf(entry: Entry, environment: Environment): string {
  const { cwd } = entry.fields;
  return resolve(entry.project ?? environment.cwd, typeof cwd === 'string' ? expand(cwd, entry, environment) : '');
}
