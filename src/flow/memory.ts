import { posix } from 'node:path';
import type { FlowState, TaintedMemory } from '../kernel/state.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import type { RefEffect, ShellContext } from '../shell/effects.ts';
import { type Origins, originsAt } from '../shell/strangers.ts';

// Text that outlives a conversation: memory stores, instruction files, downloads and strangers' commits.

const MAX_PARENTS = 8;

export const storeName = (name: string): string => `store:${name}`;

const keyOf = (state: FlowState, name: string): string => state.keyOf('memory', name);

export function contentHash(state: FlowState, disk: ShellContext, path: string): string | null {
  const text = disk.read(path);
  return text === undefined ? null : state.keyOf('content', text);
}

/** The first mark is kept, since only it knows the file as it was while still trusted. */
export function markTainted(state: FlowState, mark: TaintedMemory): void {
  const key = keyOf(state, mark.name);
  if (!state.lasting.get('tainted', key)) state.lasting.put('tainted', key, mark);
  state.lasting.put('anyTainted', '', true);
}

/** Once a marked file is written, a copy of it under any name is untrusted too. */
function markContent(state: FlowState, disk: ShellContext, path: string): void {
  const mark = state.lasting.get('anyTainted', '') && state.lasting.get('tainted', keyOf(state, path));
  const hash = mark && disk.read(path)?.trim() ? contentHash(state, disk, path) : null;
  if (mark && hash !== null && hash !== mark.before) state.lasting.put('content', hash, keyOf(state, path));
}

function isStrangersBranch(state: FlowState, origins: Origins, name: string, depth = 0): boolean {
  if (origins.isStrangers(name) || state.lasting.get('tainted', keyOf(state, origins.pathOf(name)))) return true;
  const parent = origins.follows(name) === 'own' ? undefined : origins.parentOf(name);
  if (parent === undefined || parent === name) return false;
  return depth >= MAX_PARENTS || isStrangersBranch(state, origins, parent, depth + 1);
}

export function isRefTainted(state: FlowState, disk: ShellContext, { root, name }: RefEffect): boolean {
  const origins = originsAt(disk, root);
  return !!origins && (name === '*' ? origins.everyName : [name]).some((one) => isStrangersBranch(state, origins, one));
}

/** Marks what a call that has run left behind. Commits merged into a branch of the project's own are the user's choice. */
export function markLeftovers({ writes, commands, locator }: Scene, state: FlowState, time: number): void {
  for (const { path } of writes) markContent(state, locator.context, path);
  for (const ref of commands.flatMap(({ effects }) => effects.refs)) {
    // A new view of the disk, since the command may have changed the repository's settings.
    const origins = originsAt({ ...locator.context }, ref.root);
    const arrives =
      ref.action === 'receive' || (ref.action === 'checkout' && isRefTainted(state, locator.context, ref));
    if (!origins || !arrives) continue;
    const name = ref.action === 'checkout' || ref.name === 'HEAD' ? origins.head : ref.name;
    if (origins.follows(name) !== 'own') markTainted(state, { name: origins.pathOf(name), before: null, time });
  }
}

/** The folders above a path, outermost first, and then the path. */
const withFolders = (path: string): string[] =>
  path === posix.dirname(path) ? [path] : [...withFolders(posix.dirname(path)), path];

export function markSecretCopy(state: FlowState, path: string): void {
  state.facts.put('copy', '', 'below');
  for (const name of withFolders(path)) {
    const key = keyOf(state, name);
    if (state.facts.get('copy', key) !== 'here') state.facts.put('copy', key, name === path ? 'here' : 'below');
  }
}

const copyMark = (state: FlowState, path: string): 'here' | 'below' | undefined =>
  state.facts.get('copy', '') && state.facts.get('copy', keyOf(state, path));

export const isSecretCopy = (state: FlowState, path: string): boolean => copyMark(state, path) === 'here';

/** Whether a secret file was copied to this path, to a folder above it or to somewhere inside it. */
export function holdsSecretCopy(state: FlowState, path: string): boolean {
  if (!state.facts.get('copy', '')) return false;
  for (const name of withFolders(path)) {
    const mark = copyMark(state, name);
    if (mark !== 'below') return mark === 'here';
  }
  return true;
}

export const isStoreTainted = (state: FlowState, name: string): boolean =>
  state.lasting.get('tainted', keyOf(state, storeName(name))) !== undefined;

export function isFileTainted(state: FlowState, disk: ShellContext, path: string): boolean {
  const origins = originsAt(disk, path);
  if (origins && isStrangersBranch(state, origins, origins.head)) return true;
  if (!state.lasting.get('anyTainted', '')) return false;
  const hash = contentHash(state, disk, path);
  const original = hash === null ? undefined : state.lasting.get('content', hash);
  if (original !== undefined && state.lasting.get('tainted', original)) return true;
  for (let name = path; name !== posix.dirname(name); name = posix.dirname(name)) {
    const mark = state.lasting.get('tainted', keyOf(state, name));
    const restored = name === path && hash !== null && mark?.before === hash;
    if (mark && !restored) return true;
  }
  return false;
}
