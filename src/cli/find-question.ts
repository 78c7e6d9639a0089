import { codedError } from '../base/errors.ts';
import type { Approvals } from '../gate/approvals.ts';
import type { Question } from '../gate/contract.ts';

const SHORTEST_PREFIX = 4;

/** By its id, or by a start of it that no other shares. */
export async function findQuestion(approvals: Approvals, typed: string): Promise<Question> {
  const id = typed.toLowerCase();
  const exact = await approvals.get(id);
  if (exact) return exact;
  const all = id.length >= SHORTEST_PREFIX ? await approvals.list({ all: true }) : [];
  const [match, ...others] = all.filter((question) => question.id.startsWith(id));
  if (match && others.length === 0) return match;
  const why = match ? 'starts several ids; type more of it' : 'is not the id of a call questioned in the last day';
  throw codedError('no_such_question', `${JSON.stringify(typed)} ${why}`);
}

export const shareable = ({ bundle: _, ...question }: Question): Omit<Question, 'bundle'> => question;
