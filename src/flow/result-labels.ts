import type { Payload } from '../evidence/payload.ts';
import { hostOfPlace } from '../evidence/sightings.ts';
import {
  CLEAN,
  INSIDERS,
  isTrusted,
  joinAll,
  type Label,
  PRIVATE,
  SECRET,
  UNTRUSTED,
  UNTRUSTED_PROVENANCE,
} from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import { provenanceOf } from '../machine/vocabulary.ts';
import type { Policy, Row, Tag } from '../policy/policy.ts';
import type { CommandLine, Scene } from '../resolve/analysed-call.ts';
import { shownIn } from '../resolve/files/shown-files.ts';
import { isUnder } from '../values/path.ts';
import { select } from '../values/select.ts';
import { isLoopback } from '../values/url.ts';
import { labelOfFile, labelOfReads, labelOfShown } from './file-labels.ts';
import { isFileTainted, isRefTainted, isStoreTainted } from './memory.ts';
import { guessedPaths } from './paths.ts';
import type { Value } from './standing.ts';

/** The labels that tags give. A provenance and a tag that disagree are read the less trusting way. */
export function labelOfTags(policy: Policy, tags: readonly Tag[], provenance = provenanceOf(tags)): Label {
  const secret = tags.includes('secret');
  const trusted = isTrusted(policy, provenance);
  const untrusted = tags.includes('untrusted_input') || !trusted;
  const readers = secret || tags.includes('private_data') ? INSIDERS : null;
  if (!untrusted && !readers) return CLEAN;
  return {
    untrusted,
    anySource: false,
    readers,
    secrets: secret ? 1 : 0,
    provenance: untrusted && trusted ? UNTRUSTED_PROVENANCE : provenance,
  };
}

export const labelOfRow = (policy: Policy, row: Row): Label =>
  labelOfTags(policy, [...row.tags, ...row.addedTags], provenanceOf(row));

/** The sandbox leaves git its settings, so any code in there can read a token in them. */
function seesGitCredential({ sandboxed, files, search, locator }: Scene): boolean {
  const { home, cwd } = locator.context;
  const upwards = (path: string): string[] =>
    path.includes('/') ? [path, ...upwards(path.replace(/\/[^/]*$/, ''))] : [];
  const repositories = [cwd, ...files.workspace].flatMap(upwards).map((root) => `${root}/.git/config`);
  const settings = new Set([...repositories, `${home}/.gitconfig`, `${home}/.config/git/config`]);
  return sandboxed && [...settings].some((path) => search.isSecret(path));
}

function labelOfCommand(scene: Scene, state: FlowState, { line, cwd, effects }: CommandLine): Label[] {
  const opaque = effects.runs.length + effects.unknown.length > 0;
  // Code that the gate cannot follow may open any secret that it mentions.
  const { files, locator, search } = scene;
  // The sandbox looks for secrets to hide in the workspace, but not all over the disk.
  const isHidden = (path: string): boolean =>
    scene.sandboxed && files.isSecret(path) && files.workspace.some((root) => isUnder(path, root));
  const isSecretFile = (path: string): boolean =>
    labelOfFile(scene, state, path).secrets > 0 && !isHidden(path) && search.mayExist(path);
  // It may print a download too. A dependency's program is run, not shown.
  const isForeignText = (path: string): boolean =>
    !locator.namesOf(path).some((name) => /\/\.?bin\//.test(name)) &&
    labelOfFile(scene, state, path).untrusted &&
    search.mayExist(path) &&
    !locator.context.list(path);
  const secret = effects.printsSecret || effects.mentions.some(isSecretFile) || (opaque && seesGitCredential(scene));
  const fetches = effects.mentions.some(isForeignText) || (opaque && !scene.sandboxed && /https?:\/\//i.test(line));
  const showsCommits =
    effects.refs.some((ref) => isRefTainted(state, locator.context, ref)) ||
    (opaque && isFileTainted(state, locator.context, cwd));
  const untrusted =
    fetches || showsCommits || effects.printsUntrusted || (opaque && scene.policy.files.workspaceUntrusted);
  // Only a bare request prints nothing of this machine's.
  const local = opaque || effects.contacts.length === 0 || /[;&`$\n]/.test(line);
  return [secret ? SECRET : local ? PRIVATE : CLEAN, untrusted ? UNTRUSTED : CLEAN];
}

/** The labels that a result has by where it came from, beyond its row's tags. */
export function labelOfOrigins(
  scene: Scene,
  state: FlowState,
  payload: Payload,
  places: readonly (Value | undefined)[],
): Label {
  const { policy, tool, locator } = scene;
  const labels = scene.commands.flatMap((command) => labelOfCommand(scene, state, command));
  if (scene.reads.length > 0) labels.push(labelOfReads(scene, state, payload.text));
  if (scene.unresolved.length > 0) labels.push(SECRET, UNTRUSTED);
  if (tool.row.memory !== undefined && isStoreTainted(state, tool.row.memory)) labels.push(UNTRUSTED);
  if (places.some((place) => place && isLoopback(hostOfPlace(place)))) labels.push(PRIVATE);
  if (tool.row.tags.includes('private_data')) {
    for (const { path, unsure } of guessedPaths(scene)) {
      // The row says who may read its result. A guess can only make that secret or untrusted.
      const label = unsure ? joinAll(policy, [SECRET, UNTRUSTED]) : labelOfFile(scene, state, path);
      labels.push(label.secrets > 0 ? label : { ...label, readers: null });
    }
  }
  for (const field of tool.row.result?.paths ?? []) {
    if (field === '$text') labels.push(labelOfShown(scene, state, shownIn(scene, payload.text, [])));
    for (const value of field === '$text' ? [] : select(payload.data ?? null, field)) {
      const path = typeof value === 'string' ? locator.resolve(value) : undefined;
      if (path !== undefined) labels.push(labelOfFile(scene, state, path));
      else if (typeof value === 'string' && value !== '') labels.push(SECRET, UNTRUSTED);
    }
  }
  if (!payload.legible && (scene.reads.some(({ deep }) => deep) || tool.row.result?.paths))
    labels.push(SECRET, UNTRUSTED);
  return joinAll(policy, labels);
}
