import type { JsonObject } from '../../base/json.ts';
import { literalPath } from '../event.ts';

const DIRECTIVE = /^(?![+-])[\s\u0085]*\*\*\* (.*)$/s;
const FILE = /^(Add File|Update File|Delete File|Move to): (.+)$/s;
const FRAME = /^(?:Begin Patch|End Patch|End of File)$/;

/** To Codex U+0085 is a space, and U+FEFF is not. */
const trimmed = (text: string): string =>
  text.slice(0, text.replaceAll('\ufeff', '_').replaceAll('\u0085', ' ').trimEnd().length);

/** Codex passes a path through a URL, which drops tabs and line ends. */
export const codexPath = (spelt: string): string => literalPath(spelt.replace(/[\t\r\n]/g, ''));

/** The files that a Codex patch touches. Anything not understood goes in `unparsed`, which no row describes. */
export function patchArguments(patch: string): JsonObject {
  const found = { reads: [] as string[], writes: [] as string[], deletes: [] as string[], unparsed: [] as string[] };
  let updated: string | undefined;
  for (const line of patch.split('\n')) {
    const directive = trimmed(DIRECTIVE.exec(line)?.[1] ?? '');
    if (directive === '' || FRAME.test(directive)) continue;
    const [, action, spelt = ''] = FILE.exec(directive) ?? [];
    const path = codexPath(spelt);
    if (action === undefined) found.unparsed.push(directive);
    else found[action === 'Delete File' ? 'deletes' : 'writes'].push(path);
    if (action === 'Move to' && updated !== undefined) {
      found.reads.push(updated);
      found.deletes.push(updated);
    }
    updated = action === 'Update File' ? path : undefined;
  }
  if (found.writes.length + found.deletes.length === 0) found.unparsed.push('no file is named');
  return { patch: patch.trim(), ...Object.fromEntries(Object.entries(found).filter(([, list]) => list.length > 0)) };
}

/** The patch, if a command line is nothing but `apply_patch` with a quoted here-document. Codex applies those itself. */
export function patchInCommand(command: string): string | undefined {
  const [first = '', ...lines] = command.trimEnd().split('\n');
  const tag = /^apply_patch +<< ?(['"])(\w+)\1$/.exec(first)?.[2];
  return tag !== undefined && lines.indexOf(tag) === lines.length - 1 ? lines.slice(0, -1).join('\n') : undefined;
}
