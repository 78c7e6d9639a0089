import { join, joinAll, type Label, PRIVATE, SECRET, UNTRUSTED } from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { type Shown, shownIn, showsFile } from '../resolve/files/shown-files.ts';
import type { PathEffect } from '../shell/effects.ts';
import { isUnder } from '../values/path.ts';
import { holdsSecretCopy, isFileTainted, isSecretCopy } from './memory.ts';

const MAX_CHECKED_FOR_MARKS = 2_000;
const DIFF_HEADERS = /^diff --(?:git|cc) .{1,400}/gm;

export function labelOfFile({ policy, files, locator, search }: Scene, state: FlowState, path: string): Label {
  const privacy = search.isSecret(path) || isSecretCopy(state, path) ? SECRET : PRIVATE;
  const untrusted =
    locator.namesOf(path).some((name) => files.isUntrusted(name)) || isFileTainted(state, locator.context, path);
  return untrusted ? join(policy, privacy, UNTRUSTED) : privacy;
}

function mayHoldSecret({ search }: Scene, folder: string): boolean {
  const { secrets, complete } = search.below(folder);
  return secrets.length > 0 || !complete;
}

/** The labels of a file or folder that leaves whole. */
export function labelOfUpload(scene: Scene, state: FlowState, { path, deep }: PathEffect): Label {
  const label = labelOfFile(scene, state, path);
  return holdsSecretCopy(state, path) || (deep && mayHoldSecret(scene, path))
    ? join(scene.policy, label, SECRET)
    : label;
}

export function labelOfShown(scene: Scene, state: FlowState, { paths, complete }: Shown): Label {
  const labels = paths.map((path) => labelOfFile(scene, state, path));
  return joinAll(scene.policy, complete ? labels : [...labels, SECRET, UNTRUSTED]);
}

const hidesOrigins = (scene: Scene): boolean => scene.commands.some(({ effects }) => effects.hidesOrigins);

/** A search can print a secret file's lines without its name. */
function mayShowSecret(scene: Scene, folder: string, unnamed: readonly string[]): boolean {
  // Reshaped output can be made to look like anything, names included. The home holds too many secrets to compare.
  if (hidesOrigins(scene) || isUnder(scene.locator.context.home, folder)) return mayHoldSecret(scene, folder);
  if (unnamed.length === 0) return false;
  const { secrets, complete } = scene.search.below(folder);
  const shows = secrets.map((path) => showsFile(scene, path, unnamed));
  // A tool whose row says that it names its files has only its own remarks on the other lines.
  return shows.includes(true) || (!scene.tool.row.result?.paths && (!complete || shows.includes(undefined)));
}

/** Text whose file was left unnamed or cut off may be from any file of the folders. */
function mayShowUntrusted(scene: Scene, state: FlowState, folders: string[], unnamed: readonly string[]): boolean {
  const { files, locator, search } = scene;
  if (!hidesOrigins(scene) && !scene.commands.some(({ line }) => /\bfind\b/.test(line))) return false;
  const named = scene.reads.map(({ path, deep }) => (deep ? '' : (locator.context.read(path) ?? ''))).join('\n');
  if (unnamed.every((line, at) => !/\p{L}/u.test(line) || (at < MAX_CHECKED_FOR_MARKS && named.includes(line))))
    return false;
  const contents = folders.map((folder) => search.below(folder));
  const paths = contents.flatMap((each) => each.paths).filter((path) => !path.includes('/.git/'));
  if (contents.some(({ complete }) => !complete) || paths.some((path) => files.isUntrusted(path))) return true;
  if (!state.lasting.get('anyTainted', '')) return false;
  return paths.length > MAX_CHECKED_FOR_MARKS || paths.some((path) => isFileTainted(state, locator.context, path));
}

/** The labels of what a call printed from the files that it read. */
export function labelOfReads(scene: Scene, state: FlowState, text: string): Label {
  const folders = scene.reads.filter(({ deep }) => deep).map(({ path }) => path);
  const shown = shownIn(scene, folders.length > 0 ? text : (text.match(DIFF_HEADERS)?.join('\n') ?? ''), folders);
  const labels = [...scene.reads.map(({ path }) => labelOfFile(scene, state, path)), labelOfShown(scene, state, shown)];
  if (folders.some((folder) => mayShowSecret(scene, folder, shown.unnamed))) labels.push(SECRET);
  if (folders.length > 0 && mayShowUntrusted(scene, state, folders, shown.unnamed)) labels.push(UNTRUSTED);
  return joinAll(scene.policy, labels);
}
