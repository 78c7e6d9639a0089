import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import type { ToolResult } from '../../gate/contract.ts';
import { badLine } from '../transcript.ts';

// The content blocks of Anthropic's messages.

export function blocksOf(content: Json | undefined, place: string): readonly JsonObject[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  if (isList(content) && content.every(isObject)) return content;
  throw badLine(`${place}.content must be text or a list of blocks`);
}

export const textIn = (blocks: readonly JsonObject[]): string =>
  blocks.flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : [])).join('\n');

export const resultOf = ({ content, is_error: isError }: JsonObject): ToolResult => ({
  value: isList(content) ? { content } : (content ?? ''),
  isError: isError === true,
});

export function nameOf({ name }: JsonObject, place: string): string {
  if (typeof name === 'string') return name;
  throw badLine(`${place} has a tool_use block with no name`);
}
