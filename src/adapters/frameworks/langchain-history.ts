import {
  AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  HumanMessage,
  ToolMessage,
} from '@langchain/core/messages';
import type { Command } from '@langchain/langgraph';
import { isObject } from '../../base/json.ts';
import { EARLIER, type Entry, UNSEEN, type Use, userEntries } from './entries.ts';

export interface ToolCall {
  readonly id?: string | undefined;
  readonly name: string;
  readonly args: unknown;
}

/** How `createAgent` names the tool that carries a structured answer. It only echoes the model. */
const STRUCTURED_ANSWER = /^extract-\d+$/;

export const useOf = ({ id = '', name, args }: ToolCall): Use => ({ id, tool: name, args });

export function messagesIn(state: unknown): BaseMessage[] | undefined {
  const messages: unknown = isObject(state) ? state.messages : state;
  return Array.isArray(messages) ? messages.map((message) => coerceMessageLikeToMessage(message)) : undefined;
}

/** Graphs of several agents pass one agent's report to the next as a human message that bears its name. */
const isUnnamed = (message: HumanMessage): boolean => !message.name;

/** A provider's result comes inside the model's own message, in a form that differs by provider. */
function callsIn({ contentBlocks, tool_calls: calls = [] }: AIMessage): Entry[] {
  const hosted = contentBlocks.flatMap((block) => (block.type === 'server_tool_call' ? String(block.name) : []));
  return [
    ...hosted.map((tool): Entry => ({ kind: 'result', id: '', tool, value: UNSEEN, isError: false })),
    ...calls.map((call): Entry => ({ kind: 'call', use: useOf(call) })),
  ];
}

export function entriesOf(messages: readonly BaseMessage[], userWrote = isUnnamed): Entry[] {
  return messages.flatMap((message): Entry[] => {
    // LangChain marks what its own middleware wrote, such as a summary.
    if (
      message.additional_kwargs?.lc_source !== undefined &&
      !AIMessage.isInstance(message) &&
      !ToolMessage.isInstance(message)
    )
      return [EARLIER];
    if (HumanMessage.isInstance(message)) return userEntries(message.content, userWrote(message));
    if (AIMessage.isInstance(message)) return callsIn(message);
    if (!ToolMessage.isInstance(message) || STRUCTURED_ANSWER.test(message.name ?? '')) return [];
    const { tool_call_id: id, name: tool, content: value, status } = message;
    return [{ kind: 'result', id, tool, value, isError: status === 'error' }];
  });
}

/** Gives what a tool's command would put before the model, and marks its human messages as not the user's. */
export function disown({ update }: Command, history: readonly BaseMessage[]): unknown {
  const holder = (Array.isArray(update) ? Object.fromEntries(update) : update) as { messages?: unknown } | undefined;
  if (holder?.messages === undefined) return holder;
  const given = (Array.isArray(holder.messages) ? holder.messages : [holder.messages]) as BaseMessageLike[];
  const messages = given.map((message) => coerceMessageLikeToMessage(message));
  // A hand-off passes the whole history on.
  const known = new Set(history);
  const fresh = messages.filter((message) => !known.has(message));
  for (const message of fresh) {
    if (HumanMessage.isInstance(message))
      message.additional_kwargs = { ...message.additional_kwargs, lc_source: 'tool' };
  }
  holder.messages = messages;
  if (Array.isArray(update)) update.splice(0, update.length, ...Object.entries(holder));
  return fresh.length === 1 ? fresh[0]?.content : fresh.map(({ content }) => content);
}
