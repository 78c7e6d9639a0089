import type { Hearing } from '../flow/hearing.ts';
import { judge } from '../flow/judge.ts';
import { pendingLabels } from '../flow/pending.ts';
import { OBJECTION_CODES, type Objection } from '../kernel/codes.ts';
import { isClean, joinAll } from '../kernel/labels.ts';
import { withdrawalsOf } from '../kernel/state.ts';
import type { Bundle, Ruling } from '../machine/bundle.ts';
import { PASSIVE_RIGHT } from '../machine/vocabulary.ts';
import { type Confirmation, readConfirmation } from '../tokens/confirmation.ts';
import { type Agent, needOf, type Request } from './agent.ts';
import type { Presentation } from './capabilities/wallet.ts';
import type { Sitting } from './conversations.ts';
import { readQuestion } from './questions.ts';

/** A call as flow and the machine found it. Weighing changes nothing. */
export interface Weighing {
  readonly hearing: Hearing;
  readonly objections: readonly Objection[];
  readonly presentation: Presentation;
  readonly bundle: Bundle;
  readonly ruling: Ruling;
  readonly reasons: readonly string[];
  readonly confirmation: Confirmation | undefined;
}

export const SPENT_CONFIRMATIONS = 'confirmation';

/** With no new request to end it, as behind a proxy, a refusal becomes a question again after this long. */
const REFUSAL_MS = 10 * 60_000;

const NO_AUTHORITY = 'data_has_no_authority';

const VAGUEST_LAST: readonly string[] = [...OBJECTION_CODES, NO_AUTHORITY, 'confirmation_required'];

/** Reading more private data changes nothing in a call that is already written. */
const wasShown = (shown: readonly Objection[], { code, value }: Objection): boolean =>
  code === 'not_a_reader' || shown.some((other) => other.code === code && other.value === value);

/** A confirmation lapses with another secret, an edit that may have changed its attachment, or an objection that nobody saw. */
function confirmationFor(
  { gate }: Agent,
  request: Request,
  { tx, state, prefix, now }: Sitting,
  objections: readonly Objection[],
): Confirmation | undefined {
  const { action } = request;
  const kept = state.facts.get('confirmation', action);
  if (!kept || state.seen.secrets > kept.secrets) return undefined;
  const confirmation = readConfirmation(gate.keys.approver, request.confirmation ?? kept.text, {
    action,
    conversation: prefix,
    now,
  });
  if (!confirmation || tx.get(SPENT_CONFIRMATIONS, confirmation.id) !== undefined) return undefined;
  const asked = readQuestion(tx, confirmation.id, now);
  const keys = asked?.remembered.map(({ key }) => key) ?? [];
  if (withdrawalsOf(state.lasting, keys) !== (kept.withdrawals ?? 0)) return undefined;
  if (asked?.unedited !== undefined && asked.unedited !== state.facts.get('unedited', '')) return undefined;
  const shown = asked?.question.objections ?? [];
  return objections.every((objection) => wasShown(shown, objection)) ? confirmation : undefined;
}

export function weigh(agent: Agent, request: Request, sitting: Sitting): Weighing {
  const { policy, machine } = agent.gate;
  const { scene, object, right, stated } = request;
  const { row, through } = scene.tool;
  const { state, now } = sitting;
  const seen = joinAll(policy, [state.seen, pendingLabels(policy, state, state.hash(request.key)), request.carried]);
  const hearing = judge(scene, state, seen, now);
  if (scene.acts && row.effect !== 'fetch' && !isClean(request.carried)) {
    const store = row.memory === undefined ? null : state.keyOf('memory', row.memory);
    hearing.plan.stores = { labels: request.carried, store };
  }
  const refusal = state.facts.get('refused', request.action);
  const wasRefused = refusal?.turn === state.summary.turn;
  const isRefused = wasRefused && now < refusal.time + REFUSAL_MS;

  const strict = policy.profile === 'strict';
  const touches = hearing.objections.filter(({ touchesGate }) => touchesGate);
  const objections = strict && seen.untrusted ? touches : hearing.objections;
  const codes: string[] = [...new Set((policy.onObjection === 'warn' ? touches : objections).map(({ code }) => code))];
  // Head 7 lets a read pass, so a read that also writes or runs something has to fail head 14.
  if (strict && seen.untrusted && right === PASSIVE_RIGHT && scene.acts) codes.push(NO_AUTHORITY);
  if (isRefused) codes.unshift('refused');

  const presentation = agent.wallet.present(sitting.tx, needOf(agent, request, sitting.now));
  const { facts: capabilities, faults } = presentation;
  const confirmation = confirmationFor(agent, request, sitting, objections);
  const bundle: Bundle = {
    request: {
      subject: agent.subject,
      object,
      right,
      provenance: (strict || codes.length > 0 ? seen : stated).provenance,
      objections: codes,
      blocking: isRefused || strict || policy.onObjection === 'block',
      confirm: (wasRefused && !isRefused) || row.confirm === true || through.some((tool) => tool.row.confirm),
    },
    capabilities,
    confirmations: confirmation ? [confirmation.facts] : [],
  };
  const ruling = machine.decide(bundle);
  const reasons = [...ruling.reasons, ...(ruling.verdict === 'deny' && ruling.capability === undefined ? faults : [])];
  reasons.sort((one, other) => VAGUEST_LAST.indexOf(one) - VAGUEST_LAST.indexOf(other));
  return { hearing, objections, presentation, bundle, ruling, reasons, confirmation };
}
