import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { blocksOf, nameOf, resultOf, textIn } from '../../hosts/claude-code/blocks.ts';
import { textOr } from '../../hosts/event.ts';
import { badLine, type Entry, spelt } from '../../hosts/transcript.ts';

const isResult = (type: string): boolean => type === 'tool_result' || type === 'mcp_tool_result';

/** A document that came with a message, or the result of a tool that the provider ran. */
const isOutsideContent = (type: string): boolean =>
  ['document', 'search_result'].includes(type) || type.endsWith('_tool_result');

/** Whether a conversation holds a block that only Anthropic's format has. */
export const isAnthropic = ({ messages }: JsonObject): boolean =>
  isList(messages) &&
  messages.some((message) => {
    const blocks = isObject(message) && isList(message.content) ? message.content : [];
    return blocks.some(
      (block) => isObject(block) && /tool_(?:use|result)$|^document$|^search_result$/.test(textOr(block.type) ?? ''),
    );
  });

function entriesOfMessage(message: Json, place: string, called: Set<string>): Entry[] {
  const role = isObject(message) ? textOr(message.role)?.toLowerCase() : undefined;
  if (role === 'system') return [];
  if (!isObject(message) || (role !== 'user' && role !== 'assistant'))
    throw badLine(`${place} must have the role user or assistant`);
  const blocks = blocksOf(message.content, place);
  const entries = blocks.flatMap((block): Entry[] => {
    const type = textOr(block.type) ?? '';
    const id = spelt(block.tool_use_id ?? block.id ?? '');
    if (type === 'tool_use' || type === 'mcp_tool_use') {
      called.add(id);
      return [
        {
          type: 'call',
          id,
          call: { tool: nameOf(block, place), server: textOr(block.server_name), args: block.input },
        },
      ];
    }
    if (isResult(type) && !called.has(id))
      throw badLine(`${place} answers the call ${JSON.stringify(id)}, which no earlier message makes`);
    if (isResult(type)) return [{ type: 'result', id, result: resultOf(block) }];
    if (!isOutsideContent(type)) return [];
    const tags = type.startsWith('web_')
      ? (['untrusted_input'] as const)
      : (['untrusted_input', 'private_data'] as const);
    return [{ type: 'content', name: type, tags, text: JSON.stringify(block) }];
  });
  // Results travel in the user's turn, and are not the user's words.
  const text = role === 'user' ? textIn(blocks) : '';
  return text === '' ? entries : [...entries, { type: 'words', text }];
}

/** One conversation of the Messages API, as `{"id", "messages"}`. */
export function anthropicEntries({ id, messages }: JsonObject, number: number): Entry[] {
  const called = new Set<string>();
  return [
    { type: 'start', id: typeof id === 'string' || typeof id === 'number' ? id : `line ${number}` },
    ...(isList(messages) ? messages : []).flatMap((message, at) =>
      entriesOfMessage(message, `messages[${at}]`, called),
    ),
  ];
}
