import { z } from 'zod';
import { TidegateError } from '../../../base/errors.ts';
import type { Call, Decision } from '../../../gate/contract.ts';
import { CONFIRMED_BY, confirmLabelled, requireDemo } from '../demo.ts';
import { fullId } from '../hosted.ts';
import { Problem } from '../problem.ts';
import { CALL, MOST_WAIT_SECONDS, NAME, PATH, TAGS, TOKEN } from '../requests.ts';
import { DECISION, DONE, LABELS, STATUS } from '../responses.ts';
import { type Asked, HOSTS, route } from '../route.ts';

type InConversation = Pick<Asked<'{id}'>, 'service' | 'caller' | 'params'>;

const DENIED = { verdict: 'deny' };
const NO_AUTHORITY =
  'this conversation holds no capabilities: open it with tokens, bind the host (tidegate serve bind), or start the service with --issue';

const conversationOf = async ({ service, caller, params }: InConversation) =>
  (await service.hosted.find(caller, params.id)).conversation;

/** A call that the gate could not judge is an error here, so that its status tells a bad request from an outage. */
function raiseFault({ fault, reasons: [code = 'internal_error'] }: Decision): void {
  if (fault === undefined) return;
  if (code === 'invalid_input' || code === 'too_large') throw new Problem(code, fault, 'call.args');
  throw new TidegateError(code, fault);
}

async function decide(
  asked: InConversation,
  how: 'authorize' | 'admit',
  call: Call,
  confirmedBy?: string,
): Promise<Decision> {
  const { service, caller, params } = asked;
  if (confirmedBy !== undefined) requireDemo(service, 'confirmedBy');
  const { conversation, authority } = await service.hosted.find(caller, params.id);
  const start = performance.now();
  const decision = await conversation[how](call);
  service.metrics.decision(decision.verdict, (performance.now() - start) / 1000);
  raiseFault(decision);
  if (decision.verdict !== 'escalate') return authority === 'none' ? { ...decision, fault: NO_AUTHORITY } : decision;
  if (confirmedBy !== undefined && (await confirmLabelled(service, decision.id, confirmedBy))) {
    return decide(asked, how, call);
  }
  service.waiting.wake();
  service.webhook?.announce(decision.id);
  return decision;
}

export const CALL_ROUTES = [
  route({
    name: 'authorize',
    method: 'POST',
    path: '/v1/conversations/{id}/authorize',
    summary: 'Decide a call. An allow comes with a grant to redeem just before the tool runs.',
    access: HOSTS,
    body: z.strictObject({ call: CALL, confirmedBy: CONFIRMED_BY.optional() }),
    gives: DECISION,
    onFailure: DENIED,
    handle: (asked) => decide(asked, 'authorize', asked.body.call, asked.body.confirmedBy),
  }),
  route({
    name: 'redeem',
    method: 'POST',
    path: '/v1/conversations/{id}/redeem',
    summary: 'Spend a grant. Run the tool only if the answer is ok.',
    access: HOSTS,
    body: z.strictObject({ call: CALL, grant: TOKEN.optional() }),
    gives: z.looseObject({ ok: z.boolean(), code: z.string().optional(), message: z.string().optional() }),
    onFailure: { ok: false },
    handle: async (asked) => (await conversationOf(asked)).redeem(asked.body.call, asked.body.grant),
  }),
  route({
    name: 'admit',
    method: 'POST',
    path: '/v1/conversations/{id}/admit',
    summary: 'Decide a call and spend its grant in one step. On allow, run the tool at once.',
    access: HOSTS,
    body: z.strictObject({
      call: CALL,
      wait: z.number().min(0).max(MOST_WAIT_SECONDS).optional().describe('Seconds to wait for an approver.'),
      confirmedBy: CONFIRMED_BY.optional(),
    }),
    gives: DECISION,
    onFailure: DENIED,
    async handle(asked) {
      const { service, caller, body, gone } = asked;
      const decision = await decide(asked, 'admit', body.call, body.confirmedBy);
      if (decision.verdict !== 'escalate' || !body.wait) return decision;
      const status = (await service.waiting.answerTo(decision.id, body.wait, gone))?.status;
      if (status === 'refused') {
        const message = `The user refused this call (${decision.reasons[0]}), and the tool did not run. Do not try it again.`;
        return { ...decision, verdict: 'deny', message };
      }
      // While it waited, the client may have gone, or its credential been withdrawn or bound anew.
      const current = status === 'approved' && !gone() && (await service.credentials.current(caller));
      return current ? decide({ ...asked, caller: current }, 'admit', body.call) : decision;
    },
  }),
  route({
    name: 'reportResult',
    method: 'POST',
    path: '/v1/conversations/{id}/results',
    summary: "Record a tool's result or error. Give it to the model only after this succeeds.",
    access: HOSTS,
    body: z.strictObject({
      call: CALL,
      value: z.unknown().refine((value) => value !== undefined, 'is required; send null for a result with no value'),
      isError: z.boolean().optional(),
      tags: TAGS.optional().describe("Labels that the host knows of, added to the row's."),
    }),
    gives: LABELS,
    async handle(asked) {
      const { call, ...result } = asked.body;
      return (await conversationOf(asked)).observe(call, result);
    },
  }),
  route({
    name: 'hear',
    method: 'POST',
    path: '/v1/conversations/{id}/words',
    summary: "Give the user's own words. Never send text that a tool, a model or the host wrote.",
    access: HOSTS,
    body: z.strictObject({ text: z.string() }),
    gives: DONE,
    handle: async (asked) => (await conversationOf(asked)).hear(asked.body.text),
  }),
  route({
    name: 'absorb',
    method: 'POST',
    path: '/v1/conversations/{id}/content',
    summary: 'Record content that reached the model with no call, such as a retrieved document.',
    access: HOSTS,
    body: z.strictObject({ name: NAME, tags: TAGS, text: z.string().optional() }),
    gives: LABELS,
    handle: async (asked) => (await conversationOf(asked)).absorb(asked.body.name, asked.body.tags, asked.body.text),
  }),
  route({
    name: 'reportFiles',
    method: 'POST',
    path: '/v1/conversations/{id}/files',
    summary: 'Record files that the host put before the model, labelled by their paths.',
    access: HOSTS,
    body: z.strictObject({ paths: z.array(PATH).max(1000), cwd: PATH.optional() }),
    gives: LABELS,
    handle: async (asked) => (await conversationOf(asked)).loaded(asked.body.paths, asked.body.cwd),
  }),
  route({
    name: 'awaitAnswer',
    method: 'GET',
    path: '/v1/conversations/{id}/questions/{question}',
    summary: 'Learn whether an escalated call was answered. Once it is approved, send the same call again.',
    access: HOSTS,
    query: z.strictObject({ wait: z.coerce.number().min(0).max(MOST_WAIT_SECONDS).default(0) }),
    gives: z.looseObject({ id: z.string(), status: STATUS }),
    async handle({ service, caller, params, query, gone }) {
      const isOwn = (await service.gate.approvals.get(params.question))?.conversation === fullId(caller, params.id);
      const question = isOwn && (await service.waiting.answerTo(params.question, query.wait, gone));
      if (question) return { id: question.id, status: question.status };
      throw new Problem('no_such_question', 'this conversation has no such question; it may have expired', 'question');
    },
  }),
];
