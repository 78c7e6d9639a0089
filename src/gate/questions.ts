import { canonicalJson, type Json } from '../base/json.ts';
import type { Remembered } from '../flow/hearing.ts';
import type { FlowState, Stamp } from '../kernel/state.ts';
import type { VocabularyRules } from '../policy/policy.ts';
import type { Transaction } from '../store/store.ts';
import type { Agent, Request } from './agent.ts';
import type { Question, Step } from './contract.ts';
import { checkVersion, type Sitting } from './conversations.ts';
import type { Weighing } from './weigh.ts';

export const QUESTIONS = 'question';
export const QUESTION_LIFETIME_MS = 24 * 60 * 60_000;

const LATEST_STEPS = 8;

/** A question, with what answering or explaining it takes. */
export interface StoredQuestion {
  readonly version: 1;
  readonly question: Question;
  readonly action: string;
  /** Where its conversation's facts are kept. */
  readonly prefix: string;
  readonly remembered: readonly Remembered[];
  readonly stamp: Stamp;
  /** For a call that attaches something: the conversation's fact of this name, which the next edit ends. */
  readonly unedited?: string;
  readonly vocabulary: VocabularyRules;
}

export function liveQuestion(row: Json | undefined, now: number): StoredQuestion | undefined {
  checkVersion(row, 'a question');
  const stored = row as StoredQuestion | undefined;
  return stored && now < stored.question.expires ? stored : undefined;
}

export const readQuestion = (tx: Transaction, id: string, now: number): StoredQuestion | undefined =>
  liveQuestion(tx.get(QUESTIONS, id), now);

export function writeQuestion(tx: Transaction, stored: StoredQuestion): void {
  tx.put(QUESTIONS, stored.question.id, stored as unknown as Json, stored.question.expires);
}

export function stepsAt({ facts }: FlowState, numbers: Iterable<number>): Step[] {
  return [...new Set(numbers)]
    .sort((one, other) => one - other)
    .flatMap((step) => facts.get('step', String(step)) ?? []);
}

export const latestSteps = ({ summary }: FlowState, most: number): number[] =>
  Array.from({ length: Math.min(most, summary.steps) }, (_, back) => summary.steps - back);

/** The steps that first brought each label, those that a doubtful value came from, and the latest. */
function stepsBefore(state: FlowState, origins: readonly number[]): Step[] {
  const firsts = ['untrusted', 'private', 'secret'].flatMap((label) => state.facts.get('first', label) ?? []);
  return stepsAt(state, [...firsts, ...origins, ...latestSteps(state, LATEST_STEPS)]);
}

/** Keeps the call for the person who answers. A retry of one that still waits keeps its id, so they do not pile up. */
export function keepQuestion(agent: Agent, request: Request, weighing: Weighing, sitting: Sitting, id: string): string {
  const { tx, state, prefix, now } = sitting;
  const { hearing, objections, bundle, reasons, ruling } = weighing;
  const { action, tool, server, args } = request;
  const status = ruling.verdict === 'deny' ? 'denied' : 'waiting';
  const stamp = { readers: hearing.seen.readers, secrets: state.seen.secrets };
  const unedited = request.scene.attaches ? (state.facts.get('unedited', '') ?? id) : undefined;
  const earlierId = state.facts.get('question', action);
  const earlier = earlierId === undefined ? undefined : readQuestion(tx, earlierId, now);
  const story = (...parts: unknown[]): string => canonicalJson(parts as Json);
  const { question: asked } = earlier ?? {};
  if (
    asked &&
    earlier?.unedited === unedited &&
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
  const { remembered } = hearing;
  writeQuestion(tx, {
    version: 1,
    question,
    action,
    prefix,
    remembered,
    stamp,
    vocabulary,
    ...(unedited && { unedited }),
  });
  if (unedited) state.facts.put('unedited', '', unedited);
  state.facts.put('question', action, id);
  state.facts.put('stopped', String(state.summary.steps), true);
  return id;
}
