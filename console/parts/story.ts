import type { LoggedEvent } from '../../src/audit/event.ts';
import type { Step } from '../../src/gate/contract.ts';
import type { Question, Story } from '../page/api.ts';

/** A call, something that the model read, or a call together with its result. */
export interface Moment {
  readonly decision?: LoggedEvent;
  readonly question?: Question | undefined;
  /** Why the runtime refused an allowed call's grant. */
  readonly refusal?: LoggedEvent | undefined;
  readonly step?: Step;
}

const isResultOf = (step: Step, { verdict, tool }: LoggedEvent): boolean => verdict === 'allow' && tool === step.tool;

/** Weaves the log's decisions and the conversation's steps into one order. What came before a reset is left out. */
export function momentsOf({ events: logged, steps, questions }: Story): Moment[] {
  const events = logged.slice(logged.findLastIndex(({ type }) => type === 'reset') + 1);
  const decisions = events.filter(({ type }) => type === 'decision');
  const moments: Moment[] = [];
  const pending = [...steps];
  const takeSteps = (isDue: (step: Step) => boolean): void => {
    for (let step = pending[0]; step && isDue(step); step = pending[0]) {
      const last = moments.at(-1);
      if (last?.decision && !last.step && isResultOf(step, last.decision))
        moments[moments.length - 1] = { ...last, step };
      else moments.push({ step });
      pending.shift();
    }
  };
  for (const decision of decisions) {
    // Within one millisecond, a step comes first unless it is this very call's result.
    takeSteps((step) => step.time < decision.time || (step.time === decision.time && !isResultOf(step, decision)));
    const last = moments.at(-1);
    if (last?.decision?.id === decision.id) continue;
    moments.push({
      decision,
      question: questions.find(({ id }) => id === decision.id),
      refusal: events.find(({ type, id }) => type === 'refusal' && id === decision.id),
    });
  }
  takeSteps(() => true);
  return moments;
}
