import { dirname, join, resolve } from 'node:path';
import { isList, type Json, type JsonObject, own } from '../../base/json.ts';
import { type McpUse, objectOr, SEARCH_ENGINE, type ToolUse, textField, textOr, toolInput } from './event.ts';
import { withPaths } from './gemini-paths.ts';
import type { Host, Place, ServerEntry } from './host.ts';
import { type Prompt, readPrompt } from './prompt.ts';
import {
  dig,
  filesIn,
  readSettings,
  rulePattern,
  systemFolder,
  textsIn,
  toolRules,
  userHome,
  withAncestors,
} from './settings.ts';

const SYSTEM = systemFolder('/etc/gemini-cli', '/Library/Application Support/GeminiCli', 'C:\\ProgramData\\gemini-cli');
const INLINED = '--- Content from referenced files ---';
const IN_BACKGROUND = /^Command moved to background/;
const WRAPPED = /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s;

const folder = (env: NodeJS.ProcessEnv): string => join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');

const folders = ({ workspace, env }: Place): string[] => [folder(env), join(workspace, '.gemini'), SYSTEM];

/** From the weakest to the strongest. */
export function geminiSettings({ workspace, env }: Place): string[] {
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM, 'settings.json');
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  return [defaults, join(folder(env), 'settings.json'), join(workspace, '.gemini/settings.json'), system];
}

/** The contents of each @file follow the user's words. A header faked inside one can only add a label. */
function promptOf(text: string): Prompt {
  const [typed = ''] = text.split(INLINED, 1);
  const headers = text.slice(typed.length).matchAll(/^Content from @(.+):$/gm);
  return readPrompt(
    typed,
    [...headers].map(([, path = '']) => path),
  );
}

function mcpOf(context: JsonObject): McpUse | undefined {
  const [server, tool] = [textOr(context.server_name), textOr(context.tool_name)];
  const launch = { command: textOr(context.command), args: textsIn(context.args), url: textOr(context.url) };
  return server && tool ? { server, tool, launch } : undefined;
}

/** The tool fetches every word that holds `://`. */
const linksIn = (text: string): string[] =>
  text.split(/\s+/).flatMap((word) => (word.includes('://') ? [word.replace(/[.,;:]$/, '')] : []));

function useOf(payload: JsonObject): ToolUse {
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
function resultOf(response: Json): Json {
  const content = dig(response, 'llmContent');
  if (content === undefined) return response;
  const matches = dig(response, 'returnDisplay', 'matches');
  const parts = (isList(content) ? content : [content]).map((part) => textOr(part) ?? textOr(dig(part, 'text')) ?? '');
  const paths = (isList(matches) ? matches : []).map(
    (match) => `${dig(match, 'absolutePath')}:${dig(match, 'lineNumber')}:`,
  );
  return [...parts.map((part) => part.replace(WRAPPED, '$1')), ...paths].join('\n');
}

async function policyRules(file: string): Promise<RegExp[]> {
  const { rule: rules } = file.endsWith('.toml') ? await readSettings(file) : {};
  return (isList(rules) ? rules.map(objectOr) : [])
    .filter(({ decision }) => decision !== 'allow')
    .flatMap(({ commandPrefix, commandRegex, argsPattern }) => [
      ...textsIn(commandPrefix).map(rulePattern),
      ...[...textsIn(commandRegex), ...textsIn(argsPattern)].map((source) => new RegExp(source)),
    ]);
}

export const geminiCli: Host = {
  name: 'gemini-cli',
  events: { SessionStart: 'start', BeforeAgent: 'prompt', BeforeTool: 'before', AfterTool: 'after' },
  asks: false,
  projectVariable: 'GEMINI_PROJECT_DIR',
  modelTurn: /"type": ?"gemini"/,
  folder,

  read(kind, payload) {
    if (kind === 'prompt') return { kind, prompt: promptOf(textField(payload, 'prompt')) };
    if (kind === 'before') return { kind, use: useOf(payload) };
    const response = payload.tool_response ?? '';
    const [use, value] = [useOf(payload), resultOf(response)];
    const isPartial =
      use.command !== undefined && (use.args.is_background === true || IN_BACKGROUND.test(textOr(value) ?? ''));
    return { kind: 'after', use, value, isError: Boolean(dig(response, 'error')), isPartial };
  },

  answer(reply, payload): JsonObject {
    if (reply.kind !== 'note' && reply.kind !== 'rewrite') return { decision: 'deny', reason: reply.reason };
    // The new input replaces the old one whole.
    const output: JsonObject =
      reply.kind === 'note'
        ? { additionalContext: reply.text }
        : { tool_input: { ...toolInput(payload), ...reply.args } };
    return { hookSpecificOutput: { hookEventName: textField(payload, 'hook_event_name'), ...output } };
  },

  instructions: ({ workspace, env }) => [folder(env), ...withAncestors(workspace)].map((at) => join(at, 'GEMINI.md')),

  // The event says what was launched, but not with which variables.
  async server({ server, launch }, place) {
    const all = await Promise.all(geminiSettings(place).map(readSettings));
    const entry = all.map((settings) => own(objectOr(settings.mcpServers), server)).findLast(Boolean);
    return { ...launch, env: objectOr(dig(entry, 'env')) } as ServerEntry;
  },

  async restrictions(place) {
    const all = await Promise.all(geminiSettings(place).map(readSettings));
    const listed = (...keys: string[]): string[] => all.flatMap((settings) => textsIn(dig(settings, ...keys)));
    const excluded = [...listed('tools', 'exclude'), ...listed('tools', 'confirmationRequired')];
    const named = [...listed('policyPaths'), ...listed('adminPolicyPaths')].map((path) =>
      resolve(place.workspace, path.replace(/^~(?=\/)/, userHome(place.env))),
    );
    const places = [...folders(place).map((at) => join(at, 'policies')), ...named];
    const policies = places.flatMap((at) => [at, ...filesIn(at)]);
    const rules = await Promise.all(policies.map(policyRules));
    return [...toolRules(excluded, /^(?:run_shell_command|ShellTool)$/), ...rules.flat()];
  },
};
