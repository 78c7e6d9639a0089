import { contentOf, touch } from './paths.ts';
import { runsCode, type Site } from './site.ts';
import { text, textOf } from './value.ts';

const NAMES = /^(?:(?:---|\+\+\+|(?:rename|copy) (?:from|to|old|new)) ([^\t\r\n]+)|diff --git (.*))/gm;

/** The files that a patch changes. Each name is taken with and without its first folder, which tools may strip. */
export function applyPatch(site: Site, path: string): undefined {
  touch(site, 'reads', text(path));
  const patch = path === '-' ? textOf(site.stdin) : path.startsWith('/dev/') ? undefined : contentOf(site, path);
  if (patch === undefined) return runsCode(site);
  if (/mode 1[26]0000/.test(patch)) runsCode(site);
  const names = [...patch.matchAll(NAMES)].flatMap(([, one, two]) => one?.trim() ?? two?.trim().split(' ') ?? []);
  for (const name of names.filter((spelt) => spelt !== '/dev/null')) {
    if (/["\s]/.test(name)) runsCode(site);
    const spellings = /^[ab]\//.test(name) ? [name.slice(2)] : [name, name.replace(/^[^/]*\/+/, '')];
    for (const spelt of spellings) touch(site, 'writes', text(spelt));
  }
}
