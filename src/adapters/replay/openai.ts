import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { textIn } from '../../hosts/claude-code/blocks.ts';
import { badLine, type Entry, spelt } from '../../hosts/transcript.ts';

function textOf(content: Json | undefined, place: string): string {
  if (typeof content === 'string' || content === null || content === undefined) return content ?? '';
  if (!isList(content) || !content.every(isObject)) throw badLine(`${place}.content must be text or a list of parts`);
  return textIn(content);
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

function callsOf({ tool_calls: calls, function_call: legacy }: JsonObject, place: string): Entry[] {
  const all = calls ?? (isObject(legacy) ? [{ id: legacy.name ?? null, function: legacy }] : []);
  if (!isList(all)) throw badLine(`${place}.tool_calls must be a list`);
  return all.map((call, at) => {
    if (!isObject(call) || !isObject(call.function) || typeof call.function.name !== 'string') {
      throw badLine(`${place}.tool_calls[${at}] must have function.name`);
    }
    return {
      kind: 'call',
      id: spelt(call.id ?? ''),
      call: { tool: call.function.name, args: argumentsOf(call.function.arguments) },
    };
  });
}

/** One message of Chat Completions. */
export function openAiEntries(message: Json, place: string): Entry[] {
  if (!isObject(message) || typeof message.role !== 'string') throw badLine(`${place} must have a role`);
  const role = message.role.toLowerCase();
  if (role === 'user') return [{ kind: 'words', text: textOf(message.content, place) }];
  if (role === 'assistant') {
    const calls = callsOf(message, place);
    return calls.length > 0 ? calls : [{ kind: 'content', name: 'reply', tags: [] }];
  }
  if (role === 'tool' || role === 'function') {
    const id = spelt((role === 'tool' ? message.tool_call_id : message.name) ?? '');
    return [{ kind: 'result', id, result: { value: message.content, isError: !!message.is_error } }];
  }
  if (role === 'system' || role === 'developer') return [];
  throw badLine(
    `${place} has the role ${JSON.stringify(message.role)}; the roles are system, user, assistant and tool`,
  );
}
