import { interrupt } from '@langchain/langgraph';
import { isObject } from '../../base/json.ts';
import type { Answer } from '../../gate/contract.ts';
import { ANSWERS } from '../../gate/questions.ts';
import type { Use } from './entries.ts';
import { explain } from './questions.ts';
import type { Thread } from './thread.ts';

/** Anything but a clear yes is a no. */
function answerOf(given: unknown): Answer {
  const word = isObject(given) ? given.type : given;
  if (word === true || word === 'approve') return 'once';
  return ANSWERS.find((answer) => answer === word) ?? 'refuse';
}

/**
 * Puts the questions about one node's calls in one interrupt, shaped as `humanInTheLoopMiddleware` shapes its own.
 * The node runs again from its start on resume, so none of its calls may run before this returns.
 */
export async function askAbout(thread: Thread, uses: readonly Use[]): Promise<Map<Use, Answer>> {
  const earlier = await Promise.all(uses.map((use) => thread.questions.find(use).catch(() => undefined)));
  // Answers go by position, so a resumed node must name the calls that it named before, whatever has changed since.
  const isResumed = earlier.some((asked) => asked && !asked.answered);
  const asked: { use: Use; description: string }[] = [];
  for (const [at, use] of uses.entries()) {
    if (earlier[at]) asked.push({ use, description: `Tidegate asks (question ${earlier[at].question}).` });
    if (earlier[at] || isResumed) continue;
    const decision = await thread.check(use);
    if (decision.verdict === 'escalate') asked.push({ use, description: explain(decision) });
  }
  if (asked.length === 0) return new Map();
  const resumed: unknown = interrupt({
    actionRequests: asked.map(({ use, description }) => ({ name: use.tool, args: use.args, description })),
    reviewConfigs: asked.map(({ use }) => ({ actionName: use.tool, allowedDecisions: ['approve', 'reject'] })),
  });
  const decisions = isObject(resumed) && Array.isArray(resumed.decisions) ? resumed.decisions : undefined;
  return new Map(asked.map(({ use }, at) => [use, answerOf(decisions ? decisions[at] : resumed)]));
}
