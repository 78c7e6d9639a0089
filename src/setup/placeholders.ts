import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { codedError } from '../base/errors.ts';
import { own } from '../base/json.ts';
import type { Entry } from './config.ts';

export interface Surroundings {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Fills in placeholders as the entry's client would. Only for starting a server: files keep them as written. */
export function expand(text: string, { place, project }: Entry, { cwd, env }: Surroundings): string {
  if (place.client === 'codex' || place.client === 'claude-desktop') return text;
  const folder = project ?? cwd;
  const editor = { workspaceFolder: folder, workspaceFolderBasename: basename(folder), userHome: homedir() };
  const known: Record<string, string> = { ...editor, pathSeparator: sep, '/': sep, cwd };
  const braced = place.client === 'gemini-cli' ? text.replace(/\$([A-Za-z_]\w*)/g, (_, name) => `\${${name}}`) : text;
  return braced.replace(/\$\{([^{}]+)\}/g, (whole, inside: string) => {
    const [name = '', ...fallback] = inside.replace(/^env:/, '').split(':-');
    const value = own(known, name) ?? own(env, name) ?? (fallback.length > 0 ? fallback.join(':-') : undefined);
    if (value === undefined) throw codedError('unknown_placeholder', `only the client can fill in ${whole}`);
    return value;
  });
}

/** The folder that the entry's server starts in. */
export function folderOf(entry: Entry, around: Surroundings): string {
  const { cwd } = entry.fields;
  return resolve(entry.project ?? around.cwd, typeof cwd === 'string' ? expand(cwd, entry, around) : '');
}
