import { dig, isList, type Json, type JsonObject } from '../../base/json.ts';
import { type McpUse, objectOr, SEARCH_ENGINE, type ToolUse, textField, textOr, toolInput } from '../event.ts';
import { textsIn } from '../settings.ts';
import { withPaths } from './paths.ts';

const WRAPPED = /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s;

function mcpOf(context: JsonObject): McpUse | undefined {
  const [server, tool] = [textOr(context.server_name), textOr(context.tool_name)];
  const launch = { command: textOr(context.command), args: textsIn(context.args), url: textOr(context.url) };
  return server && tool ? { server, tool, launch } : undefined;
}

/** The tool fetches every word that holds `://`. */
const linksIn = (text: string): string[] =>
  text.split(/\s+/).flatMap((word) => (word.includes('://') ? [word.replace(/[.,;:]$/, '')] : []));

export function useOf(payload: JsonObject): ToolUse {
  const name = textField(payload, 'tool_name');
  // The host adds this switch to every tool, for its own scheduler.
  const { wait_for_previous: _, ...args } = toolInput(payload);
  const mcp = mcpOf(objectOr(payload.mcp_context));
  if (mcp) return { name, args, mcp };
  if (name === 'google_web_search') return { name, args: { ...args, ...SEARCH_ENGINE } };
  if (name === 'web_fetch')
    return { name, args: { ...args, url: [...textsIn(args.url), ...linksIn(textOr(args.prompt) ?? '')] } };
  const command = name === 'run_shell_command' ? textOr(args.command) : undefined;
  return { name, command, ...withPaths(name, args, textField(payload, 'cwd')) };
}

/** What the model gets, and the full paths of a search's matches, which it gets relative to the searched folder. */
export function resultOf(response: Json): Json {
  const content = dig(response, 'llmContent');
  if (content === undefined) return response;
  const matches = dig(response, 'returnDisplay', 'matches');
  const parts = (isList(content) ? content : [content]).map((part) => textOr(part) ?? textOr(dig(part, 'text')) ?? '');
  const paths = (isList(matches) ? matches : []).map(
    (match) => `${dig(match, 'absolutePath')}:${dig(match, 'lineNumber')}:`,
  );
  return [...parts.map((part) => part.replace(WRAPPED, '$1')), ...paths].join('\n');
}
