import type { Json } from '../base/json.ts';
import type { Remembered } from '../flow/hearing.ts';
import type { FlowState, Stamp } from '../flow/state.ts';
import type { VocabularyRules } from '../policy/policy.ts';
import type { Transaction } from '../store/store.ts';
import type { Question, Step } from './contract.ts';
import { checkVersion } from './states.ts';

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
export function stepsBefore(state: FlowState, origins: readonly number[]): Step[] {
  const firsts = ['untrusted', 'private', 'secret'].flatMap((label) => state.facts.get('first', label) ?? []);
  return stepsAt(state, [...firsts, ...origins, ...latestSteps(state, LATEST_STEPS)]);
}
