import { AsyncLocalStorage } from 'node:async_hooks';
import {
  Agent,
  type FunctionTool,
  type RunContext,
  type Tool,
  ToolGuardrailFunctionOutputFactory as Verdicts,
} from '@openai/agents';
import { messageOf } from '../../base/errors.ts';
import { argumentsOf, keyOf, type Use } from './entries.ts';
import { useOf } from './openai-history.ts';
import type { Thread } from './thread.ts';

/** One guarded `run`, with every agent that it hands over to or starts as a tool. */
export interface GuardedRun {
  readonly thread: Thread;
  /** By id: the calls that were waiting for approval when it was resumed. */
  readonly paused: ReadonlyMap<string, { readonly use: Use; readonly isApproved: boolean }>;
  /** Runs the spawn check. */
  meet(tools: readonly Tool[]): void;
}

export const runs = new AsyncLocalStorage<GuardedRun>();

/** By call: the arguments after the tool's schema, which only `needsApproval` is shown. They are what the tool gets. */
const checked = new WeakMap<RunContext, Map<string, { args: unknown }>>();

const NAME = 'tidegate';

function checksIn(context: RunContext): NonNullable<ReturnType<typeof checked.get>> {
  const checks = checked.get(context) ?? new Map();
  checked.set(context, checks);
  return checks;
}

function gateTool(tool: FunctionTool): FunctionTool {
  const keyFor = (callId: string): string => JSON.stringify([tool.name, callId]);
  /** A question is matched to its call by id, and its confirmation by the arguments that are judged. */
  const asAsked = (id: string, args: unknown): Use => ({ id, tool: tool.name, args, written: null });
  const admitted = new Map<string, unknown>();

  const needsApproval: FunctionTool['needsApproval'] = async (context, input, callId = '') => {
    const isWanted = await tool.needsApproval(context, input, callId);
    const run = runs.getStore();
    if (!run) return isWanted;
    const args = argumentsOf(input);
    checksIn(context).set(keyFor(callId), { args });
    // To ask now would let an approval answer a question that nobody saw.
    if (run.paused.get(callId)?.use.tool === tool.name) return true;
    const { verdict } = await run.thread.check(asAsked(callId, args));
    return verdict === 'escalate' || (verdict === 'allow' && isWanted);
  };

  const before: NonNullable<FunctionTool['inputGuardrails']>[number] = {
    type: 'tool_input',
    name: NAME,
    async run({ context, toolCall }) {
      const run = runs.getStore();
      if (!run) return Verdicts.allow();
      const written = useOf({ ...toolCall, name: tool.name });
      const { args } = checksIn(context).get(keyFor(written.id)) ?? written;
      checksIn(context).delete(keyFor(written.id));
      const paused = run.paused.get(written.id);
      const isApproved = paused?.isApproved && keyOf(paused.use) === keyOf(written);
      const decision = await run.thread.admit(asAsked(written.id, args), isApproved ? 'once' : undefined);
      if (decision.verdict === 'allow') admitted.set(keyOf(written), args);
      else await run.thread.skip(written);
      return decision.verdict === 'allow' ? Verdicts.allow() : Verdicts.rejectContent(decision.message);
    },
  };

  const after: NonNullable<FunctionTool['outputGuardrails']>[number] = {
    type: 'tool_output',
    name: NAME,
    async run({ toolCall, output }) {
      const written = useOf({ ...toolCall, name: tool.name });
      const use = { ...written, args: admitted.get(keyOf(written)) ?? written.args, written: written.args };
      try {
        await runs.getStore()?.thread.observe(use, { value: output });
        return Verdicts.allow();
      } catch (cause) {
        return Verdicts.rejectContent(messageOf(cause));
      }
    },
  };

  // Last before the tool, so that nothing is spent on a call that another guardrail stops. First after it, as they may quote it.
  const inputGuardrails = [...(tool.inputGuardrails ?? []), before];
  const outputGuardrails = [after, ...(tool.outputGuardrails ?? [])];
  const properties = Object.getOwnPropertyDescriptors({ needsApproval, inputGuardrails, outputGuardrails });
  return Object.create(Object.getPrototypeOf(tool), { ...Object.getOwnPropertyDescriptors(tool), ...properties });
}

/**
 * The SDK has no hook that reaches the tools of MCP servers, of agents used as tools and of a restored `RunState`.
 * All of them come through this one method. Outside a guarded run, what is added to them does nothing.
 */
export function gateEveryAgent(): void {
  const { getAllTools } = Agent.prototype;
  Agent.prototype.getAllTools = async function (this: Agent, ...given) {
    const tools = (await getAllTools.apply(this, given)) as Tool[];
    runs.getStore()?.meet(tools);
    return tools.map((tool) => (tool.type === 'function' ? gateTool(tool) : tool));
  };
}
