import { randomUUID } from 'node:crypto';
import { canonicalJson } from '../base/json.ts';
import { sha256 } from '../base/signing.ts';
import { noteDecided } from '../flow/vouching.ts';
import type { HeadResult } from '../machine/bundle.ts';
import { mintGrant } from '../tokens/grant.ts';
import type { Agent, Request } from './agent.ts';
import type { Decision } from './contract.ts';
import type { Sitting } from './conversations.ts';
import { keepGrant, type Outstanding, spendGrant } from './grants.ts';
import { keepQuestion } from './questions.ts';
import { messageFor } from './refusal.ts';
import { SPENT_CONFIRMATIONS, type Weighing, weigh } from './weigh.ts';

/** Drawn before the transaction, which a remote store may run more than once. */
export interface Draw {
  readonly id: string;
  readonly nonce: string;
}

export function draw(): Draw {
  const random = randomUUID();
  // The time comes first, so that new grants' rows sit together and a commit writes few pages however many there are.
  return { id: random.slice(0, 8) + random.slice(-8), nonce: `${Date.now()}-${random}` };
}

const traceHashes = new Map<number, string>();

/** Fourteen heads have at most 16,384 traces, and real calls a handful. */
function hashOfTrace(trace: readonly HeadResult[]): string {
  const bits = trace.reduce((all, { passed }) => all * 2 + Number(passed), 1);
  if (!traceHashes.has(bits)) traceHashes.set(bits, sha256(canonicalJson(trace)));
  return traceHashes.get(bits) as string;
}

export function decisionOf(id: string, { args }: Request, { ruling, reasons, objections }: Weighing): Decision {
  const { verdict, trace } = ruling;
  return { id, verdict, reasons, message: messageFor(verdict, reasons, id), objections, trace, args };
}

interface Decided {
  readonly decision: Decision;
  /** Only an allow mints a grant. */
  readonly granted?: { readonly text: string; readonly outstanding: Outstanding };
  readonly weighing: Weighing;
}

function decide(agent: Agent, request: Request, sitting: Sitting, drawn: Draw): Decided {
  const { tx, record, state, prefix, now } = sitting;
  const { gate, conversation, subject } = agent;
  const { action, object, right, tool, server } = request;
  const weighing = weigh(agent, request, sitting);
  const { hearing, ruling, reasons, confirmation, objections } = weighing;
  const allowed = ruling.verdict === 'allow';
  const id = allowed ? drawn.id : keepQuestion(agent, request, weighing, sitting, drawn.id);
  const { nonce } = drawn;
  record({
    type: 'decision',
    id,
    conversation,
    subject,
    object,
    action: right,
    tool,
    server,
    verdict: ruling.verdict,
    reasons,
    // Keyed, so that a reader of the log cannot guess a short secret from it.
    args: gate.hash(action),
    trace: hashOfTrace(ruling.trace),
    nonce: allowed ? nonce : undefined,
    confirmation: allowed ? confirmation?.id : undefined,
    objections: allowed && objections.length > 0 ? objections.map(({ code }) => code) : undefined,
  });
  noteDecided(hearing);
  const decision = decisionOf(id, request, weighing);
  if (!allowed) return { decision, weighing };
  gate.onAllow?.(id, weighing.bundle);

  if (confirmation) {
    tx.put(SPENT_CONFIRMATIONS, confirmation.id, true);
    state.facts.delete('confirmation', action);
  }
  const withinBudget = hearing.seen.untrusted && !confirmation && gate.policy.onObjection !== 'warn';
  const text = mintGrant(gate.keys.gate, { action, conversation: prefix, nonce, now });
  return { decision, weighing, granted: { text, outstanding: { id, plan: hearing.plan, withinBudget } } };
}

/** Judges a call and records the verdict. A grant is handed out, to be redeemed later. */
export function authorize(agent: Agent, request: Request, sitting: Sitting, drawn: Draw): Decision {
  const { decision, granted } = decide(agent, request, sitting, drawn);
  if (!granted) return decision;
  keepGrant(sitting, drawn.nonce, granted.outstanding);
  return Object.assign(decision, { grant: granted.text });
}

/** As `authorize`, but the grant is spent in the same transaction, so it need not be stored. */
export function admit(agent: Agent, request: Request, sitting: Sitting, drawn: Draw): Decision {
  const { decision, granted, weighing } = decide(agent, request, sitting, drawn);
  if (!granted) return decision;
  const redemption = spendGrant(agent, request, sitting, granted.text, {
    take: () => granted.outstanding,
    authority: () => weighing,
  });
  if (redemption.ok) return decision;
  return { ...decision, verdict: 'deny', reasons: [redemption.code], message: redemption.message };
}
