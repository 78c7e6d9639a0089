import { CLEAN, isClean, joinAll, type Label } from '../kernel/labels.ts';
import type { FlowState, PendingCall } from '../kernel/state.ts';
import type { Policy } from '../policy/policy.ts';
import { takeIn } from './observe.ts';

// Calls that were let through and whose results have not been reported. Silence is no sign that nothing came back.

const MAX_PENDING = 64;

/** What counts against the call with this key, which its own result does not. */
export const pendingLabels = (policy: Policy, { summary: { pending = [] } }: FlowState, key: string): Label =>
  joinAll(
    policy,
    pending.map((call) => (call.isForeseen && call.key === key ? CLEAN : call.possible)),
  );

export function addPending(policy: Policy, state: FlowState, call: PendingCall, now: number): void {
  if (isClean(call.judged) && isClean(call.possible)) return;
  const { pending: earlier = [] } = state.summary;
  const foreseen = earlier.find(({ key, isForeseen }) => isForeseen && key === call.key);
  const pending = [...earlier.filter((each) => each !== foreseen), { ...call, judged: (foreseen ?? call).judged }];
  for (const { tool, judged, possible } of pending.slice(0, -MAX_PENDING))
    takeIn(state, `${tool}, never reported`, joinAll(policy, [judged, possible]), now);
  state.update({ pending: pending.slice(-MAX_PENDING) });
}

/** Ends a pending call, and gives the labels that its files had when it was judged. */
export function takePending(state: FlowState, key: string): Label {
  const { pending = [] } = state.summary;
  const call = pending.find((each) => each.key === key);
  if (call) state.update({ pending: pending.filter((each) => each !== call) });
  return call?.judged ?? CLEAN;
}

/** By the user's next request a result is not late but lost, so what it could have brought stays. */
export function giveUpPending(state: FlowState, now: number): void {
  const { pending = [] } = state.summary;
  for (const { tool, possible } of pending) takeIn(state, `${tool}, never reported`, possible, now);
  if (pending.length > 0) state.update({ pending: pending.map((call) => ({ ...call, possible: CLEAN })) });
}
