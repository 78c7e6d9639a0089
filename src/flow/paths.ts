import type { Json } from '../base/json.ts';
import { lexicalPath } from '../values/path.ts';
import { type Given, spelling } from './arguments.ts';
import { labelOfUpload } from './file-labels.ts';
import type { Hearing } from './hearing.ts';
import type { Scene, Touched } from './scene.ts';
import { clearRecipient, placeOf, quoted, vouchForRecipient } from './sends.ts';
import { joinAll, type Taint } from './taint.ts';

/** Further guesses are read by their spelling alone, which costs the disk nothing. */
const MAX_FOLLOWED = 100;
const PATH_LIKE = /^(?![a-z]+:\/\/)(?=[^\n]{1,4096}$)(?:[.~/]|[^\s@]*\/|[^\s@]+\.[a-z]{2,7}$)/i;

/** A row with no roles does not say which arguments are paths, so any that looks like one is checked. This only tightens. */
export function guessedPaths({ tool, locator }: Scene): Touched[] {
  if (tool.row.detail === 'described') return [];
  const guesses: Touched[] = [];
  const { cwd, home } = locator.context;
  let tried = 0;
  const guess = (argument: string, value: Json): void => {
    if (typeof value === 'object') for (const item of Object.values(value ?? {})) guess(argument, item);
    if (typeof value !== 'string' || !PATH_LIKE.test(value)) return;
    const path = tried++ < MAX_FOLLOWED ? locator.resolve(value) : lexicalPath(value, cwd, home);
    if (path !== undefined) guesses.push({ argument, path });
  };
  for (const argument of Object.keys(tool.args)) guess(argument, tool.args[argument] ?? null);
  return guesses;
}

const onlyReads = ({ tool: { row } }: Scene): boolean =>
  row.effect === 'fetch' || (row.effect === 'read' && row.tags.length > 0);

const changedBy = (scene: Scene, guesses: readonly Touched[]): Touched[] => [
  ...scene.writes,
  ...scene.deletes,
  ...(onlyReads(scene) ? [] : guesses),
];

/** Objected to at any time: the agent must not loosen its own rules, even at the user's word. */
export function guardTheGate(hearing: Hearing, guesses: readonly Touched[]): void {
  const { scene } = hearing;
  const { files, locator } = scene;
  if (!scene.isLocal && guesses.length === 0) return;
  const touch = (argument: string, value: string, detail: string): void =>
    hearing.object({ code: 'protected_target', argument, value, detail, touchesGate: true });
  const unresolved = scene.unresolved.flatMap(({ path: argument, value }) => {
    const path = lexicalPath(spelling(value).replace(/^file:\/\//i, ''), locator.context.cwd, locator.context.home);
    return path === undefined ? [] : [{ argument, path, deep: false }];
  });
  for (const { argument, path, deep = false } of [
    ...scene.reads,
    ...guesses,
    ...changedBy(scene, unresolved),
    ...unresolved,
  ]) {
    if (files.isGateState(path, deep)) touch(argument, path, `${quoted(path)} holds the gate's own keys and state.`);
  }
  for (const { argument, path, deep = false } of changedBy(scene, [...guesses, ...unresolved])) {
    if (!locator.namesOf(path).some((name) => files.isGateRule(name, deep))) continue;
    touch(argument, path, `${quoted(path)} holds the gate's policy or a host's permissions.`);
  }
  // Removing the gate's code with all around it only stops the hooks, and then the host blocks.
  for (const { argument, path, deep = false } of [
    ...scene.writes,
    ...scene.deletes.map((gone) => ({ ...gone, deep: false })),
  ]) {
    if (files.isGateCode(path, deep)) touch(argument, path, `${quoted(path)} holds the gate's own code.`);
  }
  for (const { argument, effects } of scene.commands) {
    for (const path of scene.sandboxed ? [] : effects.mentions) {
      const isSettingsFolder = /\/\.[^/]+$/.test(path) && files.leadsTo('permissions', path);
      if (!files.isGateState(path, false) && !files.isGateRule(path, false) && !isSettingsFolder) continue;
      touch(
        argument,
        path,
        `Code that the gate cannot follow names ${quoted(path)}, which decides what the agent may do.`,
      );
    }
    for (const part of effects.touchesGate) touch(argument, part, `${quoted(part)} uses the gate's own controls.`);
  }
}

const asRecipient = ({ argument, path }: Touched): Given => ({
  path: argument,
  value: path,
  rule: { role: 'recipient', kind: 'path' },
});

function guardProtected(hearing: Hearing, { argument, path, deep }: Touched): void {
  const { files, locator } = hearing.scene;
  const isProtected = (name: string): boolean =>
    files.is('protected', name) || (!!deep && !files.workspace.includes(name) && files.leadsTo('protected', name));
  if (!locator.namesOf(path).some(isProtected)) return;
  const detail = `${quoted(path)} is later run or loaded with no gated call.`;
  hearing.objectUnlessApproved(
    { code: 'protected_target', argument, value: path, detail },
    'protected',
    path,
    `writes to ${path}`,
  );
}

export function judgePaths(hearing: Hearing, guesses: readonly Touched[]): void {
  const { scene, state, seen } = hearing;
  const { files } = scene;
  if (!scene.isLocal && guesses.length === 0) return;
  for (const given of scene.unresolved) {
    const detail = `What ${quoted(spelling(given.value))} leads to cannot be worked out.`;
    hearing.object({ code: 'effects_unknown', ...placeOf(given), detail });
  }
  for (const touched of changedBy(scene, guesses)) guardProtected(hearing, touched);
  let labels: Taint | undefined;
  for (const given of scene.writes.filter(({ path }) => !files.isOwn(path)).map(asRecipient)) {
    labels ??= joinAll(scene.policy, [seen, ...scene.reads.map((read) => labelOfUpload(scene, state, read))]);
    clearRecipient(hearing, given, vouchForRecipient(hearing, given), labels, false);
  }
  for (const { argument, path } of scene.deletes) {
    if (files.isOwn(path) && !files.holdsWorkspace(path) && !files.isSecret(path)) continue;
    hearing.object({ code: 'irreversible', argument, value: path, detail: `It deletes ${quoted(path)} for good.` });
  }
}
