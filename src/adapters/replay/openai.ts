import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { badLine, type Entry, type Format, spelt } from '../../hosts/transcript.ts';

function textOf(content: Json | undefined, place: string): string {
  if (typeof content === 'string' || content === null || content === undefined) return content ?? '';
  if (!isList(content) || !content.every(isObject)) throw badLine(`${place}.content must be text or a list of parts`);
  return content.flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : [])).join('\n');
}

/** Models do write broken arguments. Left as text, they are denied as a call and the conversation goes on. */
function argumentsOf(written: Json | undefined): unknown {
  if (typeof written !== 'string') return written;
  try {
    return written.trim() === '' ? {} : JSON.parse(written);
  } catch {
    return written;
  }
}

function callsOf(
  { tool_calls: calls, function_call: legacy }: JsonObject,
  place: string,
): Extract<Entry, { type: 'call' }>[] {
  const all = calls ?? (isObject(legacy) ? [{ id: legacy.name ?? null, function: legacy }] : []);
  if (!isList(all)) throw badLine(`${place}.tool_calls must be a list`);
  return all.map((call, at) => {
    if (!isObject(call) || !isObject(call.function) || typeof call.function.name !== 'string') {
      throw badLine(`${place}.tool_calls[${at}] must have function.name`);
    }
    return {
      type: 'call',
      id: spelt(call.id ?? ''),
      call: { tool: call.function.name, args: argumentsOf(call.function.arguments) },
    };
  });
}

function entriesOf({ id, messages }: JsonObject, number: number): Entry[] {
  if (!isList(messages)) throw badLine('a conversation must be {"id": ..., "messages": [...]}');
  const entries: Entry[] = [
    { type: 'start', id: typeof id === 'string' || typeof id === 'number' ? id : `line ${number}` },
  ];
  const called = new Set<string>();
  for (const [at, message] of messages.entries()) {
    const place = `messages[${at}]`;
    if (!isObject(message) || typeof message.role !== 'string') throw badLine(`${place} must have a role`);
    const role = message.role.toLowerCase();
    if (role === 'user') {
      // Messages sent one after another are one request.
      const earlier = entries.at(-1)?.type === 'words' ? (entries.pop() as { text: string }).text : undefined;
      const text = textOf(message.content, place);
      entries.push({ type: 'words', text: earlier === undefined ? text : `${earlier}\n${text}` });
    } else if (role === 'assistant') {
      const calls = callsOf(message, place);
      for (const call of calls) called.add(call.id);
      entries.push(...(calls.length > 0 ? calls : [{ type: 'content', name: 'reply', tags: [] } as const]));
    } else if (role === 'tool' || role === 'function') {
      const callId = spelt((role === 'tool' ? message.tool_call_id : message.name) ?? '');
      if (!called.has(callId))
        throw badLine(`${place} answers the call ${JSON.stringify(callId)}, which no earlier message makes`);
      entries.push({ type: 'result', id: callId, result: { value: message.content, isError: !!message.is_error } });
    } else if (role !== 'system' && role !== 'developer') {
      throw badLine(
        `${place} has the role ${JSON.stringify(message.role)}; the roles are system, user, assistant and tool`,
      );
    }
  }
  return entries;
}

/** One conversation a line, as `{"id", "messages"}`. */
export const openAiChat: Format = {
  name: 'OpenAI chat',
  packs: [],
  recognises: (line) => isList(line.messages),
  reader: () => entriesOf,
};
