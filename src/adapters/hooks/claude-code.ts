import { basename, dirname, join } from 'node:path';
import { isObject, type JsonObject } from '../../base/json.ts';
import { mcpNamed, objectOr, SEARCH_ENGINE, type ToolUse, textField, textOr, toolInput } from './event.ts';
import type { Host, Place, ServerEntry } from './host.ts';
import { readPrompt } from './prompt.ts';
import { dig, filesIn, readSettings, systemFolder, textsIn, toolRules, userHome, withAncestors } from './settings.ts';

const MANAGED = systemFolder(
  '/etc/claude-code',
  '/Library/Application Support/ClaudeCode',
  'C:\\Program Files\\ClaudeCode',
);

/** Prompts from the user, or that this conversation scheduled with a call that was judged. */
const OWN_SOURCES = ['user', 'sdk', 'loop_wakeup', 'schedule_wakeup'];

const folder = (env: NodeJS.ProcessEnv): string => env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');

/** An administrator's settings. The last is the host's copy of those that an organisation's server gives. */
export const claudeManaged = ({ env }: Place): string[] => [
  join(MANAGED, 'managed-settings.json'),
  ...filesIn(join(MANAGED, 'managed-settings.d')).filter((file) => /^[^.].*\.json$/.test(basename(file))),
  join(folder(env), 'remote-settings.json'),
];

/** From the weakest to the strongest. */
export const claudeSettings = ({ workspace, env }: Place): string[] => [
  join(folder(env), 'settings.json'),
  join(workspace, '.claude/settings.json'),
  join(workspace, '.claude/settings.local.json'),
  ...claudeManaged({ workspace, env }),
];

export function claudeUse(name: string, input: JsonObject, server: JsonObject = {}): ToolUse {
  const mcp = mcpNamed(name, textOr(server.name));
  if (mcp) return { name, args: input, mcp: { ...mcp, source: textOr(server.source) } };
  if (name === 'Bash' || name === 'Monitor') return { name, args: input, command: textOr(input.command) };
  if (name === 'WebSearch') return { name, args: { ...input, ...SEARCH_ENGINE } };
  // The other tools' paths reach a hook as the host has resolved them.
  return { name, args: name === 'Grep' ? { ...input, path: textOr(input.path)?.trim() || '.' } : input };
}

export const claudeCode: Host = {
  name: 'claude-code',
  events: {
    SessionStart: 'start',
    InstructionsLoaded: 'loaded',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'before',
    PostToolUse: 'after',
    PostToolUseFailure: 'after',
  },
  asks: true,
  projectVariable: 'CLAUDE_PROJECT_DIR',
  folder,

  read(kind, payload) {
    if (kind === 'loaded') return { kind, paths: [textField(payload, 'file_path')] };
    if (kind === 'prompt') {
      const prompt = readPrompt(textField(payload, 'prompt'));
      const source = textOr(payload.source) ?? 'user';
      const typed = payload.agent_id === undefined && ['user', 'sdk'].includes(source);
      const isStrangers = prompt.words !== '' && !OWN_SOURCES.includes(source);
      return { kind, prompt: { ...prompt, words: typed ? prompt.words : '', foreign: prompt.foreign || isStrangers } };
    }
    const named = claudeUse(textField(payload, 'tool_name'), toolInput(payload), objectOr(payload.mcp_server));
    const use = { ...named, id: textOr(payload.tool_use_id) };
    if (kind === 'before') return { kind, use };
    const isError = payload.hook_event_name === 'PostToolUseFailure';
    const response = (isError ? payload.error : payload.tool_response) ?? '';
    const value = use.mcp && Array.isArray(response) ? { content: response } : response;
    const isPartial =
      use.name === 'Monitor' ||
      (use.name === 'Bash' && (use.args.run_in_background === true || !!dig(response, 'backgroundTaskId')));
    return { kind: 'after', use, value, isError, isPartial };
  },

  answer(reply, payload): JsonObject {
    const hookEventName = textField(payload, 'hook_event_name');
    if (reply.kind === 'note') return { hookSpecificOutput: { hookEventName, additionalContext: reply.text } };
    // With no decision beside it, the new input goes through the host's own permission check.
    const output: JsonObject =
      reply.kind === 'rewrite'
        ? { updatedInput: { ...toolInput(payload), ...reply.args } }
        : { permissionDecision: reply.kind, permissionDecisionReason: reply.reason };
    return { hookSpecificOutput: { hookEventName, ...output } };
  },

  instructions: ({ workspace, env }, transcript) => [
    ...[folder(env), join(workspace, '.claude')].flatMap((at) => [
      join(at, 'CLAUDE.md'),
      ...filesIn(join(at, 'rules')),
    ]),
    ...withAncestors(workspace).flatMap((at) => ['CLAUDE.md', 'CLAUDE.local.md'].map((name) => join(at, name))),
    ...(transcript ? [join(dirname(transcript), 'memory/MEMORY.md')] : []),
  ],

  async server({ server, source }, { workspace, env }) {
    const user = await readSettings(join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json'));
    const scopes = {
      local: dig(user, 'projects', workspace),
      project: await readSettings(join(workspace, '.mcp.json')),
      user,
    };
    // A server from a plug-in or the command line is not the one that a file lists under the same name.
    return Object.entries(scopes)
      .filter(([scope]) => source === undefined || source === scope)
      .map(([, settings]) => dig(settings, 'mcpServers', server))
      .find(isObject) as ServerEntry | undefined;
  },

  async restrictions(place) {
    const all = await Promise.all(claudeSettings(place).map(readSettings));
    const rules = all.flatMap((settings) =>
      ['deny', 'ask'].flatMap((list) => textsIn(dig(settings, 'permissions', list))),
    );
    return toolRules(rules, /^(?:Bash|Monitor)$/);
  },
};
