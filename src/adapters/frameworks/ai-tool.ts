import type { Experimental_ToolCallerTool, ModelMessage, ToolSet } from 'ai';
import { Refusal } from '../../gate/refusal.ts';
import { useOf } from './ai-history.ts';
import type { Use } from './entries.ts';
import { under } from './nesting.ts';
import type { Thread } from './thread.ts';

type AnyTool = ToolSet[string];
type Execution = { readonly toolCallId: string; readonly messages: ModelMessage[] };
type Execute = (input: unknown, execution: Execution) => unknown;

/** Gives the call's thread, and whether a person has approved the call. */
export type Locate = (use: Use, messages: ModelMessage[]) => Promise<{ thread: Thread; isApproved: boolean }>;

const isStream = (value: unknown): value is AsyncIterable<unknown> =>
  typeof (value as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator] === 'function';

async function* outputsOf(start: () => unknown): AsyncGenerator<unknown> {
  const result = start();
  if (isStream(result)) yield* result;
  else yield await result;
}

/** Each output is labelled before it is handed on, and so is an error. */
async function* gated(
  use: Use,
  messages: ModelMessage[],
  locate: Locate,
  start: () => unknown,
): AsyncGenerator<unknown> {
  const { thread, isApproved } = await locate(use, messages);
  const decision = await thread.admit({ ...use, holdsResult: true }, isApproved ? 'once' : undefined);
  if (decision.verdict !== 'allow') throw new Refusal(decision);
  const parent = thread.asParent(use);
  const outputs = outputsOf(start);
  try {
    for (;;) {
      const { done, value } = await under(parent, () => outputs.next()).catch(async (error: unknown) => {
        await thread.observe(use, { value: error, isError: true });
        throw error;
      });
      if (done) return;
      await thread.observe(use, { value });
      yield value;
    }
  } finally {
    parent.isRunning = false;
    await outputs.return(undefined);
  }
}

async function lastOf(outputs: AsyncIterable<unknown>): Promise<unknown> {
  let last: unknown;
  for await (last of outputs);
  return last;
}

function gateExecute(name: string, tool: AnyTool, locate: Locate): AnyTool {
  const execute = tool.execute as Execute | undefined;
  if (!execute) return { ...tool };
  // The SDK must be told at once whether outputs will stream, and the tool may not be run to find out.
  const streams = Object.prototype.toString.call(execute) === '[object AsyncGeneratorFunction]';
  const guarded: Execute = (input, execution) => {
    const use = useOf(execution.toolCallId, name, input);
    const outputs = gated(use, execution.messages, locate, () => execute.call(tool, input, execution));
    return streams ? outputs : lastOf(outputs);
  };
  return { ...tool, execute: guarded } as AnyTool;
}

/** A tool that calls others, as in code mode, is replaced at each step by what its `bind` gives. */
export function gateTool(name: string, tool: AnyTool, locate: Locate): AnyTool {
  const caller = (tool as Partial<Experimental_ToolCallerTool>).experimental_toolCaller;
  const guarded = gateExecute(name, tool, locate);
  if (!caller) return guarded;
  const bind = caller.type === 'local' && { bind: (tools: ToolSet) => gateExecute(name, caller.bind(tools), locate) };
  return Object.defineProperty(guarded, 'experimental_toolCaller', { value: { ...caller, ...bind } });
}
