import { isList, isObject, type Json } from '../../base/json.ts';
import { blocksOf, nameOf, resultOf, textIn } from '../../hosts/claude-code/blocks.ts';
import { textOr } from '../../hosts/event.ts';
import { badLine, type Entry, spelt } from '../../hosts/transcript.ts';

const isResult = (type: string): boolean => type === 'tool_result' || type === 'mcp_tool_result';

/** A document that came with a message, or the result of a tool that the provider ran. */
const isOutsideContent = (type: string): boolean =>
  ['document', 'search_result'].includes(type) || type.endsWith('_tool_result');

/** Whether a conversation holds a block that only Anthropic's format has. */
export const isAnthropic = (messages: readonly Json[]): boolean =>
  messages.some((message) => {
    const blocks = isObject(message) && isList(message.content) ? message.content : [];
    return blocks.some(
      (block) => isObject(block) && /tool_(?:use|result)$|^document$|^search_result$/.test(textOr(block.type) ?? ''),
    );
  });

/** One message of the Messages API. */
export function anthropicEntries(message: Json, place: string): Entry[] {
  const role = isObject(message) ? textOr(message.role)?.toLowerCase() : undefined;
  if (role === 'system') return [];
  if (!isObject(message) || (role !== 'user' && role !== 'assistant'))
    throw badLine(`${place} must have the role user or assistant`);
  const blocks = blocksOf(message.content, place);
  const entries = blocks.flatMap((block): Entry[] => {
    const type = textOr(block.type) ?? '';
    const id = spelt(block.tool_use_id ?? block.id ?? '');
    if (type === 'tool_use' || type === 'mcp_tool_use') {
      const call = { tool: nameOf(block, place), server: textOr(block.server_name), args: block.input };
      return [{ kind: 'call', id, call }];
    }
    if (isResult(type)) return [{ kind: 'result', id, result: resultOf(block) }];
    if (!isOutsideContent(type)) return [];
    const tags = type.startsWith('web_')
      ? (['untrusted_input'] as const)
      : (['untrusted_input', 'private_data'] as const);
    return [{ kind: 'content', name: type, tags, text: JSON.stringify(block) }];
  });
  // Results travel in the user's turn, and are not the user's words.
  const text = role === 'user' ? textIn(blocks) : '';
  return text === '' ? entries : [...entries, { kind: 'words', text }];
}
