import { OBJECTION_CODES } from '../kernel/codes.ts';
import type { Label } from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { judgeBudgets, planCharges } from './budgets.ts';
import { guardOpenShells, judgeCommand } from './commands.ts';
import { judgeDescribed, planShares } from './described.ts';
import { labelOfUpload } from './file-labels.ts';
import { Hearing } from './hearing.ts';
import { contentHash, storeName } from './memory.ts';
import { guardTheGate, guessedPaths, judgePaths } from './paths.ts';
import { judgeTags } from './tagged.ts';

/** Memory written after exposure, and a new file that a command downloads, hold a stranger's text from then on. */
function planTaints({ scene, state, seen, plan }: Hearing): void {
  const { row } = scene.tool;
  const { context } = scene.locator;
  if (seen.untrusted && row.memory !== undefined && row.effect !== 'read') {
    plan.taints.push({ name: storeName(row.memory), before: null });
  }
  const downloads = scene.commands.some(({ effects: { contacts, runs } }) =>
    contacts.some(({ kind, configured }) => runs.length === 0 || (kind === 'url' && !configured)),
  );
  for (const { path } of seen.untrusted || downloads ? scene.writes : []) {
    const isMemory = scene.locator.namesOf(path).some((name) => scene.files.isMemory(name));
    if (!(isMemory && seen.untrusted) && !downloads) continue;
    const before = contentHash(state, context, path);
    if (isMemory || (before === null && !context.list(path)?.length)) plan.taints.push({ name: path, before });
  }
}

/** A copy or an archive of a secret is one too, though no result ever shows it. */
function planCopies({ scene, state, plan }: Hearing): void {
  if (scene.writes.length === 0) return;
  const read = new Set(scene.reads.map(({ path }) => path));
  const copies = scene.writes.map(({ path }) => path).filter((path) => !read.has(path));
  if (copies.length > 0 && scene.reads.some((each) => labelOfUpload(scene, state, each).secrets > 0))
    plan.copies = copies;
}

const mayEdit = ({ tool: { row }, writes, commands }: Scene): boolean =>
  writes.length > 0 ||
  commands.some(({ effects }) => effects.runs.length + effects.unknown.length > 0) ||
  (commands.length === 0 && row.effect === 'write') ||
  row.detail === 'undeclared' ||
  (row.detail === 'tags' && row.tags.length === 0);

const sendsOrDeletes = ({ tool: { row }, commands }: Scene): boolean =>
  commands.length === 0 && (row.effect === 'send' || row.effect === 'delete');

function judgeExposed(hearing: Hearing, guesses: ReturnType<typeof guessedPaths>): void {
  const { scene } = hearing;
  judgeTags(hearing);
  for (const argument of scene.args.undescribed) {
    const detail = `The row for ${scene.tool.name} gives the argument ${JSON.stringify(argument)} no role.`;
    hearing.object({
      code: 'effects_unknown',
      argument,
      detail,
      fix: `add ${argument} to the args of ${scene.tool.name}`,
    });
  }
  if (scene.tool.row.detail === 'described') judgeDescribed(hearing);
  judgePaths(hearing, guesses);
  for (const command of scene.commands) judgeCommand(hearing, command);
  judgeBudgets(hearing);
  if (mayEdit(scene)) hearing.plan.edits = true;
  hearing.plan.writes = hearing.plan.edits ?? sendsOrDeletes(scene);
}

/** Finds flow's objections to a call. It changes nothing: what the call would spend is in the hearing's plan. */
export function judge(scene: Scene, state: FlowState, seen: Label, now: number): Hearing {
  const hearing = new Hearing(scene, state, seen, now);
  const guesses = guessedPaths(scene);
  guardTheGate(hearing, guesses);
  guardOpenShells(hearing);
  planCharges(hearing);
  planShares(hearing);
  planTaints(hearing);
  planCopies(hearing);
  // Before exposure the model speaks for the user.
  if (seen.untrusted) judgeExposed(hearing, guesses);
  for (const [code, count] of hearing.unlisted)
    hearing.objections.push({ code, detail: `There are ${count} more of this kind, which are not marked.` });
  hearing.objections.sort((one, other) => OBJECTION_CODES.indexOf(one.code) - OBJECTION_CODES.indexOf(other.code));
  return hearing;
}
