import { type Command, lists } from './command.ts';
import { below } from './disk.ts';
import { repositoryAt } from './repository.ts';
import { type Call, valuesOf } from './roles.ts';
import { NUMBER, REVISION, TYPED, text, textOf, type Value } from './value.ts';

const ANY_FILES: Value = { kind: 'paths', paths: ['.'], deep: true, mayBeNone: true };

/** The files that a search may name. Hidden folders are large and hold protected files, so they are not guessed at. */
function foundFiles(call: Call): Value | undefined {
  const { disk, state } = call.site;
  const paths: string[] = [];
  for (const value of valuesOf(call, 'read', 'readTree', 'readLinkedTree')) {
    if (value.kind === 'opaque') return undefined;
    for (const root of value.kind === 'text' ? [value.text] : value.paths) {
      const real = disk.resolve(root, state.cwd);
      const names = real && disk.namesBelow(real);
      if (!names || names.some((name) => /(?:^|\/)[.-]/.test(name))) return ANY_FILES;
      paths.push(...(names.length > 0 ? names.map((name) => below(root, name)) : [root]));
    }
  }
  return paths.length > 0 ? { kind: 'paths', paths, mayBeNone: true } : undefined;
}

/** What a described command prints, where a substitution or xargs can make use of it. */
export function outputOf(call: Call, { prints, rest }: Command, options: readonly string[]): Value | undefined {
  const { stdin, isRead } = call.site;
  if (!stdin && rest === 'read' && valuesOf(call, 'read', 'readTree').every((file) => textOf(file) === '-'))
    return TYPED;
  const isFilter =
    stdin?.kind === 'paths' && prints?.[0] === 'foundFiles' && options.every((option) => lists('-viEFe', option));
  if (isFilter && !call.arguments.some(([role]) => role.startsWith('read'))) return stdin;
  if (!prints || !isRead || !options.every((option) => lists(prints[1], option))) return undefined;
  const readsFiles = call.arguments.some(([role]) => role.startsWith('read'));
  switch (prints[0]) {
    case 'input':
      return readsFiles ? undefined : stdin;
    case 'someLines':
      return !readsFiles && stdin?.kind === 'paths' ? stdin : undefined;
    case 'foundFiles':
      return options.some((option) => /^(?:-l|--files.*)$/.test(option))
        ? (foundFiles(call) ?? (options.includes('--files') ? ANY_FILES : undefined))
        : undefined;
    case 'trackedFiles':
      // Whatever it really prints, a command that takes these counts as running code.
      return ANY_FILES;
    case 'number':
      return readsFiles ? undefined : NUMBER;
    case 'temporary':
      return call.arguments.length === 0 ? text('/tmp/tmp.XXXXXXXXXX') : undefined;
    case 'revision': {
      if (options.includes('--show-toplevel')) {
        const repository = options.length === 1 && call.arguments.length === 0 ? repositoryAt(call.site) : undefined;
        return repository?.folders.length ? text(repository.root) : undefined;
      }
      // Git echoes a word that is no revision, which could then name a file.
      const isPlain = ([, value]: Call['arguments'][number]): boolean => /^\w[\w~^/-]*$/.test(textOf(value) ?? '');
      return call.arguments.every(isPlain) && call.arguments.length + options.length > 0 ? REVISION : undefined;
    }
  }
}
