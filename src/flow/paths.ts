import type { Json } from '../base/json.ts';
import { joinAll, type Label } from '../kernel/labels.ts';
import type { Scene, Touched } from '../resolve/analysed-call.ts';
import { type Given, spelling } from '../resolve/arguments.ts';
import { isUnder, lexicalPath } from '../values/path.ts';
import { labelOfUpload } from './file-labels.ts';
import type { Hearing } from './hearing.ts';
import { clearRecipient, placeOf, quoted, vouchForRecipient } from './sends.ts';

/** Further guesses are read by their spelling alone, which costs the disk nothing. */
const MAX_FOLLOWED = 2_000;
const PATH_LIKE = /^(?![a-z]+:\/\/)(?=[^\n]{1,4096}$)(?:[.~/]|[^\s@]*\/|[^\s@]+\.[a-z]{2,7}$)/i;
/** What a build puts here, a copy of a secret included, it can make again. */
const BUILT = /\/(?:dist|build|out|target|coverage|\.(?:next|nuxt|output|svelte-kit|turbo|cache|tox|gradle))(?:\/|$)/;

/** `unsure`: its links were not followed, so it may lead anywhere. */
type Guess = Touched & { readonly unsure?: boolean };

/** A row with no roles does not say which arguments are paths, so any that looks like one is checked. This only tightens. */
export function guessedPaths({ tool, locator, search }: Scene): Guess[] {
  if (tool.row.detail === 'described') return [];
  const guesses = new Map<string, Guess>();
  const { cwd, home } = locator.context;
  const namesFile = (name: string): boolean =>
    name.length < 256 && !name.includes('/') && search.entryAt(`${cwd}/${name}`)?.isDirectory() === false;
  const guess = (argument: string, value: Json): void => {
    if (typeof value === 'object') for (const item of Object.values(value ?? {})) guess(argument, item);
    if (typeof value !== 'string' || guesses.has(value)) return;
    const spelt = value.replace(/^file:\/\//i, '').replace(/^~[\w.-]+\//, '~/');
    const lexical = PATH_LIKE.test(spelt) || namesFile(spelt) ? lexicalPath(spelt, cwd, home) : undefined;
    if (lexical === undefined) return;
    const path = guesses.size < MAX_FOLLOWED ? locator.resolve(spelt) : undefined;
    guesses.set(value, { argument, path: path ?? lexical, unsure: path === undefined });
  };
  for (const argument of Object.keys(tool.args)) guess(argument, tool.args[argument] ?? null);
  return [...guesses.values()];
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

function guardProtected(hearing: Hearing, touched: Touched): void {
  const { argument, path, deep = false } = touched;
  const { files, locator } = hearing.scene;
  // Removing a dependency folder puts nothing in place of the programs in it.
  const isCleanUp = hearing.scene.deletes.includes(touched) && files.isDependency(path);
  if (!locator.namesOf(path).some((name) => files.isProtected(name, deep && !isCleanUp))) return;
  const gap = files.is('protected', path) ? undefined : files.whyAllProtected();
  const detail = gap
    ? `Whether a host runs or loads ${quoted(path)} cannot be told: ${gap}.`
    : `${quoted(path)} is later run or loaded with no gated call.`;
  hearing.objectUnlessApproved(
    { code: 'protected_target', argument, value: path, detail },
    'protected',
    path,
    `writes to ${path}`,
  );
}

/** Dependencies, builds and scratch folders are removed all day, and hold nothing that is kept only there. */
function removesSecret({ files, search }: Scene, folder: string): boolean {
  const root = files.workspace.find((each) => isUnder(folder, each));
  const isMadeAgain = (path: string): boolean =>
    BUILT.test(path.slice(root?.length)) || files.is('untrusted', path.slice(root?.length));
  if (root === undefined || isMadeAgain(folder) || search.entryAt(folder)?.isSymbolicLink()) return false;
  const { secrets, complete } = search.below(folder);
  return !complete || secrets.some((path) => isUnder(path, folder) && !isMadeAgain(path));
}

export function judgePaths(hearing: Hearing, guesses: readonly Guess[]): void {
  const { scene, state, seen } = hearing;
  const { files, search } = scene;
  if (!scene.isLocal && guesses.length === 0) return;
  for (const given of scene.unresolved) {
    const detail = `What ${quoted(spelling(given.value))} leads to cannot be worked out.`;
    hearing.object({ code: 'effects_unknown', ...placeOf(given), detail });
  }
  for (const touched of changedBy(scene, guesses)) guardProtected(hearing, touched);
  let labels: Label | undefined;
  for (const given of scene.writes.filter(({ path }) => !files.isOwn(path)).map(asRecipient)) {
    labels ??= joinAll(scene.policy, [seen, ...scene.reads.map((read) => labelOfUpload(scene, state, read))]);
    clearRecipient(hearing, given, vouchForRecipient(hearing, given), labels, false);
  }
  for (const { argument, path, unsure } of onlyReads(scene) ? [] : guesses) {
    const detail = `What ${quoted(path)} leads to cannot be worked out.`;
    if (unsure) hearing.object({ code: 'effects_unknown', argument, value: path, detail });
  }
  const destroys = ({ argument, path }: Touched, detail: string): void =>
    hearing.object({ code: 'irreversible', argument, value: path, detail });
  for (const gone of scene.deletes) {
    const { path } = gone;
    if (!files.isOwn(path) || files.holdsWorkspace(path) || search.isSecret(path))
      destroys(gone, `It deletes ${quoted(path)} for good.`);
    else if (gone.deep && removesSecret(scene, path))
      destroys(gone, `It deletes ${quoted(path)}, which may hold a secret file, for good.`);
  }
  for (const changed of changedBy(scene, guesses)) {
    const { path } = changed;
    // A protected file is questioned as that.
    if (
      search.isSecret(path) &&
      search.mayExist(path) &&
      !scene.locator.namesOf(path).some((name) => files.is('protected', name))
    )
      destroys(changed, `It changes the secret file ${quoted(path)}.`);
  }
}
