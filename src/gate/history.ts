import { sha256 } from '../base/signing.ts';
import { payloadOf } from '../evidence/payload.ts';
import { hear } from '../evidence/words.ts';
import { judge } from '../flow/judge.ts';
import { absorb, observe } from '../flow/observe.ts';
import { budgetNamed, carryOut } from '../flow/plan.ts';
import { UNKNOWN } from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Tag } from '../policy/policy.ts';
import { type Agent, type Request, requestOf } from './agent.ts';
import type { Call, ToolResult } from './contract.ts';
import type { Sitting } from './conversations.ts';
import { sit, taintOfTags, takeIn } from './intake.ts';

// A host that keeps the messages can show the gate what it missed: turns before a restart, or on another machine.

/** One thing that the model has before it. */
export type Past =
  | { readonly kind: 'words'; readonly text: string }
  /** `key` tells it from other results. `spent`: the call ran, and so counts against budgets. */
  | {
      readonly kind: 'result';
      readonly key: string;
      readonly call: Call;
      readonly result: ToolResult;
      readonly spent: boolean;
    }
  | { readonly kind: 'content'; readonly name: string; readonly text: string }
  /** Stands for turns that cannot be seen, as a summary does. It adds nothing if the gate was there for them. */
  | { readonly kind: 'earlier' };

const OUTSIDE: readonly Tag[] = ['untrusted_input', 'private_data'];
const FOLLOWED = 'followed';

/** Marks are the conversation's own facts, so after a reset its history counts anew. */
function isFirstMeeting(state: FlowState, key: string): boolean {
  const mark = state.keyOf('met', sha256(key));
  if (state.facts.get('absorbed', mark)) return false;
  state.facts.put('absorbed', mark, true);
  return true;
}

function requestIfLegible(agent: Agent, call: Call): Request | undefined {
  try {
    return requestOf(agent, call);
  } catch {
    return undefined;
  }
}

function spendAgain({ gate: { policy, store } }: Agent, { scene }: Request, { state, now }: Sitting): void {
  const { plan } = judge(scene, state, state.seen, now);
  // What outlives a conversation is in a durable store already.
  const charges = plan.charges.filter(({ budget }) => budgetNamed(policy, budget).periodMs === undefined);
  carryOut(policy, state, store.durable ? { ...plan, charges, taints: [] } : plan, now);
}

function relive(agent: Agent, past: Past, sitting: Sitting, isNew: boolean, missed: Set<string>): void {
  const { state, now } = sitting;
  if (past.kind === 'words') {
    if (isFirstMeeting(state, `words ${past.text}`)) hear(state, past.text);
  } else if (past.kind === 'content') {
    absorb(state, past.name, taintOfTags(agent, OUTSIDE), past.text, now);
  } else if (past.kind === 'earlier') {
    if (isNew) absorb(state, 'turns that the gate never saw', { ...UNKNOWN, secrets: 1 }, '', now);
  } else if (missed.has(past.key) || isFirstMeeting(state, `result ${past.key}`)) {
    // Where a provider reuses ids, a call that was made twice has one key.
    if (past.spent) missed.add(past.key);
    const request = requestIfLegible(agent, past.call);
    if (request && past.spent) spendAgain(agent, request, sitting);
    const { value, isError = false } = past.result;
    if (request) observe(request.scene, state, payloadOf(value, isError), request.carried, now);
    else absorb(state, 'unreadable call', UNKNOWN, '', now);
  }
}

/** Takes in, in order and in one transaction, whatever of `history` the conversation has not met. */
export async function catchUp(agent: Agent, history: readonly Past[]): Promise<void> {
  await takeIn(agent, 'history', (sitting) => {
    const { state } = sitting;
    const isNew = isFirstMeeting(state, FOLLOWED);
    const missed = new Set<string>();
    for (const past of history) relive(agent, past, sitting, isNew, missed);
    // The user may have repeated an earlier request.
    const latest = history.findLast((past) => past.kind === 'words');
    if (latest) hear(state, latest.text);
    return state.seen;
  });
}

/** Notes that a result was dealt with as it came, so that it is not taken in again from the history. */
export async function meet(agent: Agent, key: string): Promise<void> {
  await sit(agent, ({ state }) => isFirstMeeting(state, `result ${key}`));
}
