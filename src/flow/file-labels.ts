import { posix } from 'node:path';
import type { PathEffect } from '../shell/effects.ts';
import { isUnder } from '../values/path.ts';
import { holdsSecretCopy, isFileTainted, isSecretCopy } from './memory.ts';
import type { Scene } from './scene.ts';
import type { FlowState } from './state.ts';
import { join, joinAll, PRIVATE, SECRET, type Taint, UNTRUSTED } from './taint.ts';
import { firstOf } from './words.ts';

const MAX_WALKED = 400;
const MAX_SHOWN_PATHS = 2_000;
const SHORTEST_TELLTALE = 6;

export function labelOfFile({ policy, files, locator }: Scene, state: FlowState, path: string): Taint {
  const names = locator.namesOf(path);
  const privacy = names.some((name) => files.isSecret(name)) || isSecretCopy(state, path) ? SECRET : PRIVATE;
  const untrusted = names.some((name) => files.isUntrusted(name)) || isFileTainted(state, locator.context, path);
  return untrusted ? join(policy, privacy, UNTRUSTED) : privacy;
}

/** Secret files near the top of a folder, breadth first. Dependencies and history are skipped. */
function secretsBelow({ files, locator }: Scene, folder: string): string[] {
  const queue = [folder];
  for (const path of queue) {
    if (queue.length >= MAX_WALKED) break;
    if (path !== folder && (path.endsWith('/.git') || files.is('untrusted', path))) continue;
    for (const name of locator.context.list(path)?.slice(0, MAX_WALKED) ?? []) queue.push(posix.join(path, name));
  }
  return queue.filter((path) => files.isSecret(path));
}

const holdsHome = ({ locator }: Scene, { path, deep }: PathEffect): boolean =>
  !!deep && isUnder(locator.context.home, path);

/** The labels of a file or folder that leaves whole. */
export function labelOfUpload(scene: Scene, state: FlowState, read: PathEffect): Taint {
  const label = labelOfFile(scene, state, read.path);
  const holdsSecret =
    holdsHome(scene, read) ||
    holdsSecretCopy(state, read.path) ||
    (read.deep && secretsBelow(scene, read.path).length > 0);
  return holdsSecret ? join(scene.policy, label, SECRET) : label;
}

const DIFF_HEADERS = /^diff --git \S{1,400}/gm;
const SHOWN_PATH = /^(?:[ \t]{0,8}(?:==>|\+\+\+|---|File:|diff --git) (?:[ab]\/)?)?([^\s:]{1,400})/gm;

/** The labels of the files that a search names at the start of its lines, as grep, head and diff do. */
export function labelOfShownPaths(scene: Scene, state: FlowState, text: string, folders: readonly string[]): Taint {
  const spelt = new Set<string>();
  for (const [, path = ''] of text.matchAll(SHOWN_PATH)) {
    // Lines of context are joined to their file's name by a dash.
    if (/[./]/.test(path) || path.startsWith('id_')) spelt.add(path.replace(/-\d+-.*$/, ''));
  }
  const { context } = scene.locator;
  const paths = [...firstOf(spelt, MAX_SHOWN_PATHS)]
    .flatMap((path) => [context.cwd, ...folders.slice(0, 4)].flatMap((from) => context.resolve(path, from) ?? []))
    // A word such as `process.env` at the start of a line is no file.
    .filter((path) => path.includes('/.') || !scene.files.isSecret(path) || context.read(path) !== undefined);
  const labels = [...new Set(paths)].map((path) => labelOfFile(scene, state, path));
  return joinAll(scene.policy, spelt.size > MAX_SHOWN_PATHS ? [...labels, SECRET, UNTRUSTED] : labels);
}

/** A search can print a secret file's lines without its name. */
function showsSecret(scene: Scene, folder: string, text: string): boolean {
  return secretsBelow(scene, folder).some((path) =>
    (scene.locator.context.read(path) ?? '')
      .split('\n', 200)
      .some((line) => line.trim().length >= SHORTEST_TELLTALE && text.includes(line.trim())),
  );
}

/** The labels of what a call printed from the files that it read. */
export function labelOfReads(scene: Scene, state: FlowState, text: string): Taint {
  const labels = scene.reads.map(({ path }) => labelOfFile(scene, state, path));
  const searched = scene.reads.filter(({ deep }) => deep);
  const folders = searched.map(({ path }) => path);
  if (folders.length > 0) labels.push(labelOfShownPaths(scene, state, text, folders));
  else labels.push(labelOfShownPaths(scene, state, text.match(DIFF_HEADERS)?.join('\n') ?? '', []));
  const isBlind = scene.commands.some(({ effects }) => effects.hidesOrigins);
  const mayShowSecret = ({ path }: PathEffect): boolean =>
    isBlind ? secretsBelow(scene, path).length > 0 : showsSecret(scene, path, text);
  if (searched.some((read) => holdsHome(scene, read) || mayShowSecret(read))) labels.push(SECRET);
  return joinAll(scene.policy, labels);
}
