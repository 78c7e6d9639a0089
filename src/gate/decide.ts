import { randomUUID } from 'node:crypto';
import type { AuditEvent } from '../audit/event.ts';
import { canonicalJson, type Json } from '../base/json.ts';
import { sha256 } from '../base/signing.ts';
import { carryOut, isOutrun, type Plan } from '../flow/plan.ts';
import { TRUSTED_PROVENANCE } from '../flow/taint.ts';
import { noteUnexposedLookup } from '../flow/vouching.ts';
import type { HeadResult } from '../machine/bundle.ts';
import { checkGrant, mintGrant } from '../tokens/grant.ts';
import { type Agent, needOf, type Request } from './agent.ts';
import type { Decision, Question, Redemption } from './contract.ts';
import { QUESTION_LIFETIME_MS, readQuestion, stepsBefore, writeQuestion } from './questions.ts';
import { messageFor } from './refusal.ts';
import type { Sitting } from './states.ts';
import { SPENT_CONFIRMATIONS, type Weighing, weigh } from './weigh.ts';

const OUTSTANDING_GRANTS = 'grant';
const GRANT_KEPT_MS = 60_000;

/** A grant that has not been spent. It is good only while this row exists, so no restart or clock can revive it. */
type Outstanding = { readonly id: string; readonly plan: Plan; readonly withinBudget: boolean };

/** Drawn before the transaction, which a remote store may run more than once. */
export interface Draw {
  readonly id: string;
  readonly nonce: string;
}

export function draw(): Draw {
  const random = randomUUID();
  return { id: random.slice(0, 8) + random.slice(-8), nonce: randomUUID() };
}

const traceHashes = new Map<number, string>();

/** Fourteen heads have at most 16,384 traces, and real calls a handful. */
function hashOfTrace(trace: readonly HeadResult[]): string {
  const bits = trace.reduce((all, { passed }) => all * 2 + Number(passed), 1);
  if (!traceHashes.has(bits)) traceHashes.set(bits, sha256(canonicalJson(trace)));
  return traceHashes.get(bits) as string;
}

const eventOf = (agent: Agent, request: Request, type: string, id: string | undefined): AuditEvent => ({
  type,
  id,
  conversation: agent.conversation,
  subject: agent.subject,
  object: request.object,
  action: request.right,
  tool: request.tool,
  server: request.server,
});

export function decisionOf(id: string, { args }: Request, { ruling, reasons, objections }: Weighing): Decision {
  const { verdict, trace } = ruling;
  return { id, verdict, reasons, message: messageFor(verdict, reasons, id), objections, trace, args };
}

/** Keeps the call for the person who answers. A retry of a call that still waits keeps its id, so questions do not pile up. */
function keepQuestion(agent: Agent, request: Request, weighing: Weighing, sitting: Sitting, id: string): string {
  const { tx, state, prefix, now } = sitting;
  const { hearing, objections, bundle, reasons, ruling } = weighing;
  const { action, tool, server, args } = request;
  const status = ruling.verdict === 'deny' ? 'denied' : 'waiting';
  const stamp = { readers: hearing.seen.readers, secrets: state.seen.secrets };
  const earlierId = state.facts.get('question', action);
  const earlier = earlierId === undefined ? undefined : readQuestion(tx, earlierId, now);
  const story = (...parts: unknown[]): string => canonicalJson(parts as Json);
  const { question: asked } = earlier ?? {};
  if (
    asked &&
    story(asked.status, asked.reasons, asked.objections, earlier?.stamp) === story(status, reasons, objections, stamp)
  )
    return asked.id;

  const question: Question = {
    id,
    conversation: agent.conversation,
    time: now,
    expires: now + QUESTION_LIFETIME_MS,
    status,
    tool,
    ...(server !== undefined && { server }),
    args,
    reasons,
    objections,
    remembers: hearing.remembered.map(({ what }) => what),
    readBefore: stepsBefore(
      state,
      objections.flatMap(({ origin }) => origin?.step ?? []),
    ),
    bundle,
  };
  const { vocabulary } = agent.gate.policy;
  writeQuestion(tx, { version: 1, question, action, prefix, remembered: hearing.remembered, stamp, vocabulary });
  state.facts.put('question', action, id);
  return id;
}

/** Judges a call and records the verdict. Only an allow mints a grant. */
export function decide(agent: Agent, request: Request, sitting: Sitting, drawn: Draw): Decision {
  const { tx, record, state, prefix, now } = sitting;
  const { gate } = agent;
  const { action } = request;
  const weighing = weigh(agent, request, sitting);
  const { hearing, ruling, reasons, confirmation, objections } = weighing;
  const allowed = ruling.verdict === 'allow';
  const id = allowed ? drawn.id : keepQuestion(agent, request, weighing, sitting, drawn.id);
  const { nonce } = drawn;
  record({
    ...eventOf(agent, request, 'decision', id),
    verdict: ruling.verdict,
    reasons,
    // Keyed, so that a reader of the log cannot guess a short secret from it.
    args: gate.hash(action),
    trace: hashOfTrace(ruling.trace),
    nonce: allowed ? nonce : undefined,
    confirmation: allowed ? confirmation?.id : undefined,
    objections: allowed && objections.length > 0 ? objections.map(({ code }) => code) : undefined,
  });
  if (!hearing.seen.untrusted) noteUnexposedLookup(request.scene, state);
  const decision = decisionOf(id, request, weighing);
  if (!allowed) return decision;

  if (confirmation) {
    tx.put(SPENT_CONFIRMATIONS, confirmation.id, true);
    state.facts.delete('confirmation', action);
  }
  const withinBudget = hearing.seen.untrusted && !confirmation && gate.policy.onObjection !== 'warn';
  tx.put(
    OUTSTANDING_GRANTS,
    nonce,
    { id, plan: hearing.plan, withinBudget } satisfies Outstanding,
    now + GRANT_KEPT_MS,
  );
  return { ...decision, grant: mintGrant(gate.keys.gate, { action, conversation: prefix, nonce, now }) };
}

/** Spends a use of the capability, or says why the agent no longer holds it. */
function spendCapability(agent: Agent, request: Request, { tx, now }: Sitting): string | undefined {
  const { subject } = agent;
  const { object, right } = request;
  const { facts, faults, spend } = agent.wallet.present(tx, needOf(agent, request, now));
  const { capability, reasons } = agent.gate.machine.decide({
    request: {
      subject,
      object,
      right,
      provenance: TRUSTED_PROVENANCE,
      objections: [],
      blocking: false,
      confirm: false,
    },
    capabilities: facts,
    confirmations: [],
  });
  return capability !== undefined && spend(tx, capability)
    ? undefined
    : (faults[0] ?? reasons[0] ?? 'revoked_capability');
}

/** Spends a grant, and with it the call's budgets. The tool may run only if this says so. */
export function redeem(agent: Agent, request: Request, sitting: Sitting, grant: unknown): Redemption {
  const { tx, record, state, prefix, now } = sitting;
  const { policy, keys } = agent.gate;
  const refuse = (code: string, id?: string, nonce?: string): Redemption => {
    record({ ...eventOf(agent, request, 'refusal', id), reasons: [code], nonce });
    return { ok: false, code, message: messageFor('deny', [code], '') };
  };
  const check = checkGrant(keys.gate, grant, { action: request.action, conversation: prefix, now });
  if (!check.ok) return refuse(check.code);
  const { nonce } = check;
  const outstanding = tx.get(OUTSTANDING_GRANTS, nonce) as Outstanding | undefined;
  if (!outstanding) return refuse('grant_replayed', undefined, nonce);
  tx.delete(OUTSTANDING_GRANTS, nonce);
  const { id, plan, withinBudget } = outstanding;
  const lack =
    withinBudget && isOutrun(policy, state, plan, now) ? 'over_limit' : spendCapability(agent, request, sitting);
  if (lack) return refuse(lack, id, nonce);
  carryOut(policy, state, plan, now);
  record({ ...eventOf(agent, request, 'execution', id), nonce });
  return { ok: true };
}

/** Decides and, on allow, spends the grant in the same transaction. */
export function admit(agent: Agent, request: Request, sitting: Sitting, drawn: Draw): Decision {
  const { grant, ...decision } = decide(agent, request, sitting, drawn);
  if (decision.verdict !== 'allow') return decision;
  const redemption = redeem(agent, request, sitting, grant);
  return redemption.ok
    ? decision
    : { ...decision, verdict: 'deny', reasons: [redemption.code], message: redemption.message };
}
