import type { JsonObject } from '../../base/json.ts';
import { mcpNamed, SEARCH_ENGINE, type ToolUse, textOr } from '../event.ts';

export function claudeUse(name: string, input: JsonObject, server: JsonObject = {}): ToolUse {
  const mcp = mcpNamed(name, textOr(server.name));
  if (mcp) return { name, args: input, mcp: { ...mcp, source: textOr(server.source) } };
  if (name === 'Bash' || name === 'Monitor') return { name, args: input, command: textOr(input.command) };
  if (name === 'WebSearch') return { name, args: { ...input, ...SEARCH_ENGINE } };
  // The other tools' paths reach a hook as the host has resolved them.
  return { name, args: name === 'Grep' ? { ...input, path: textOr(input.path)?.trim() || '.' } : input };
}
