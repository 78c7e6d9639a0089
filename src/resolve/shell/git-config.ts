import { posix } from 'node:path';
import { isUnder } from '../../values/path.ts';
import { below } from './disk.ts';
import { contentOf } from './paths.ts';
import type { Repository } from './repository.ts';
import { runsCode, type Site, unknown } from './site.ts';

/** A key such as `remote.origin.url`, with its section and name in lower case, and its value. */
export type Setting = readonly [string, string];

const MAX_INCLUDES = 5;
const SECTION = /^\s*\[([\w.-]+)(?:\s+"([^"\\]*)")?\]/;
const ENTRY = /^\s*([a-z][\w-]*)\s*(?:=(.*))?$/i;

export const HARMLESS_SETTING =
  /^(?:user\.(?:name|email)|(?:color|advice)\..*|core\.(?:quotepath|autocrlf|filemode)|init\.defaultbranch|pull\.(?:rebase|ff)|diff\.(?:renames|algorithm|noprefix)|log\.(?:date|decorate))$/;
export const ROUTING = /^(?:url|remote)\./;

function unquoted(spelt: string): string {
  const [kept = ''] = /^(?:\\.|"(?:\\.|[^"\\])*"|[^"#;\\])*/.exec(spelt) ?? [];
  return kept.trim().replace(/\\(.)|"/g, '$1');
}

export function parseGitConfig(source: string, onBadLine?: () => void): Setting[] {
  const settings: Setting[] = [];
  let section = '';
  for (const line of source.replace(/\\\r?\n/g, '').split(/\r?\n/)) {
    const [header = '', name, subsection] = SECTION.exec(line) ?? [];
    if (name) section = name.toLowerCase() + (subsection === undefined ? '' : `.${subsection}`);
    const rest = line.slice(header.length);
    const [, key, value = 'true'] = ENTRY.exec(rest) ?? [];
    if (key) settings.push([`${section}.${key.toLowerCase()}`, unquoted(value)]);
    else if (!/^\s*(?:[#;]|$)/.test(rest)) onBadLine?.();
  }
  return settings;
}

/** Settings among the project's ordinary files are the agent's to edit, and many can name a program. */
function checkIncluded(site: Site, file: string, root: string, settings: readonly Setting[]): void {
  const path = site.disk.resolve(file, root) ?? file;
  if (!isUnder(path, root) || /\/\.git(?:\/|config$)/.test(path)) return;
  site.found.path('reads', { path });
  if (!settings.every(([key]) => HARMLESS_SETTING.test(key) || key.startsWith('alias.'))) runsCode(site);
}

function load(site: Site, file: string, root: string | undefined, depth = 0): Setting[] {
  site.found.spend(10);
  const settings = parseGitConfig(contentOf(site, file) ?? '', () => unknown(site, `cannot read ${file}`));
  return settings.flatMap((setting): Setting[] => {
    const [key, path] = setting;
    if (!/^include(?:if\..*)?\.path$/.test(key)) return [setting];
    if (depth >= MAX_INCLUDES) return unknown(site, `${file} includes too deeply`) ?? [];
    const spelt = path.startsWith('~/') ? site.disk.context.home + path.slice(1) : path;
    const target = posix.resolve(posix.dirname(file), spelt);
    const included = load(site, target, root, depth + 1);
    if (root) checkIncluded(site, target, root, included);
    const isConditional = key !== 'include.path' && included.some(([name]) => ROUTING.test(name));
    if (isConditional) unknown(site, `${file} changes remotes under a condition`);
    return included;
  });
}

/** The system's, the user's and then the repository's settings. */
export function gitSettings(site: Site, repository: Repository | undefined): Setting[] {
  const { root, folders = [] } = repository ?? {};
  const { home } = site.disk.context;
  const own = folders.flatMap((folder) => [below(folder, 'config'), below(folder, 'config.worktree')]);
  const files = ['/etc/gitconfig', below(home, '.config/git/config'), below(home, '.gitconfig'), ...own];
  return files.flatMap((file) => load(site, file, folders.length > 0 ? root : undefined));
}

export const settingsNamed = (settings: readonly Setting[], key: string): string[] =>
  settings.filter(([name]) => name === key).map(([, value]) => value);

export const remoteNames = (settings: readonly Setting[]): string[] => [
  ...new Set(settings.flatMap(([key]) => /^remote\.(.*)\.url$/.exec(key)?.[1] ?? [])),
];

/** A setting as `git -c` gives it. */
export function settingFrom(spelt: string): Setting {
  const [, key = '', value = 'true'] = /^([^=]*)(?:=(.*))?$/s.exec(spelt) ?? [];
  return [key.replace(/^[^.]*|[^.]*$/g, (name) => name.toLowerCase()), value];
}
