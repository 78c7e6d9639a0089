import type { JsonObject } from '../base/json.ts';
import { type Agent, type Request, requestOf } from './agent.ts';
import type { Call, Decision, Outcome } from './contract.ts';
import { admit, draw } from './decide.ts';
import { denialFor } from './failure.ts';
import { sit, takeInResult } from './intake.ts';
import { refusedMessage } from './refusal.ts';

function admitOnce(agent: Agent, request: Request): Promise<Decision> {
  const drawn = draw();
  return sit(agent, (sitting) => admit(agent, request, sitting, drawn));
}

export async function admitAsking(agent: Agent, request: Request): Promise<Decision> {
  const decision = await admitOnce(agent, request);
  const { ask, gate } = agent;
  const question = decision.verdict === 'escalate' && ask && (await gate.approvals.get(decision.id));
  if (!question || !ask) return decision;
  const given = await ask(question);
  if (given === undefined) return decision;
  const answer = given === true ? 'once' : given === false ? 'refuse' : given;
  // Someone may have answered by another way in the meantime.
  if ((await gate.approvals.get(question.id))?.status === 'waiting') await gate.approvals.answer(question.id, answer);
  if (answer !== 'refuse') return admitOnce(agent, request);
  return { ...decision, verdict: 'deny', message: refusedMessage(decision.reasons) };
}

type Settle<T, R> = (request: Request, value: T) => Promise<R>;

/** Runs nothing without a spent grant, and hands back nothing that has not been labelled: not even an error. */
export async function runAndSettle<T, R>(
  agent: Agent,
  call: Call,
  tool: (args: JsonObject) => T | Promise<T>,
  settle: Settle<T, R>,
): Promise<Outcome<R>> {
  let request: Request;
  let decision: Decision;
  try {
    request = { ...requestOf(agent, call), holdsResult: true };
    decision = await admitAsking(agent, request);
  } catch (cause) {
    return { ran: false, decision: await denialFor(agent, cause, draw().id) };
  }
  if (decision.verdict !== 'allow') return { ran: false, decision };
  let value: T;
  try {
    value = await tool(request.args);
  } catch (error) {
    await takeInResult(agent, request, { value: error, isError: true });
    throw error;
  }
  return { ran: true, value: await settle(request, value), decision };
}

export const run = <T>(agent: Agent, call: Call, tool: (args: JsonObject) => T | Promise<T>): Promise<Outcome<T>> =>
  runAndSettle(agent, call, tool, async (request, value: T) => {
    await takeInResult(agent, request, { value });
    return value;
  });
