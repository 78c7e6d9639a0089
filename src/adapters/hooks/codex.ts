import { join } from 'node:path';
import { isObject, type JsonObject } from '../../base/json.ts';
import { mcpNamed, objectOr, type ToolUse, textField, textOr, toolInput } from './event.ts';
import type { Host, Place, ServerEntry } from './host.ts';
import { codexPath, patchArguments, patchInCommand } from './patch.ts';
import { readPrompt } from './prompt.ts';
import {
  dig,
  filesIn,
  listIn,
  readSettings,
  systemFolder,
  textIfFile,
  textsIn,
  userHome,
  withAncestors,
  wordsPattern,
} from './settings.ts';

const folder = (env: NodeJS.ProcessEnv): string => env.CODEX_HOME || join(userHome(env), '.codex');

const SYSTEM = systemFolder('/etc/codex', '/etc/codex', 'C:\\ProgramData\\OpenAI\\Codex');

export const REQUIREMENTS = join(SYSTEM, 'requirements.toml');

const codexFolders = ({ workspace, env }: Place): string[] => [
  ...new Set([
    folder(env),
    ...withAncestors(workspace)
      .reverse()
      .map((at) => join(at, '.codex')),
  ]),
];

/** From the weakest to the strongest. */
export const codexSettings = (place: Place): string[] => [
  ...[SYSTEM, ...codexFolders(place)].map((at) => join(at, 'config.toml')),
  join(SYSTEM, 'managed_config.toml'),
  REQUIREMENTS,
];

export function codexUse(name: string, input: JsonObject): ToolUse {
  const { command: _, ...others } = input;
  const command = textOr(input.command);
  const patch = name === 'apply_patch' ? command : name === 'Bash' ? patchInCommand(command ?? '') : undefined;
  if (patch !== undefined) return { name: 'apply_patch', args: { ...others, ...patchArguments(patch) } };
  if (name === 'view_image') return { name, args: { ...input, path: codexPath(textOr(input.path) ?? '') } };
  return name === 'Bash' ? { name, args: input, command } : { name, args: input, mcp: mcpNamed(name) };
}

const QUOTED = /"[^"]*"|'[^']*'/g;

/** Each `prefix_rule(pattern = ["git", ["push", "pull"]], decision = "prompt")` that does not allow. */
function prefixRules(text: string): RegExp[] {
  const rules = text.split(/\bprefix_rule\s*\(/).filter((rule) => /decision\s*=\s*["'](?!allow)/.test(rule));
  return rules.map((rule) => {
    const pattern = /pattern\s*=\s*\[((?:[^[\]]|\[[^\]]*\])*)\]/.exec(rule)?.[1] ?? '';
    const words = pattern.match(/\[[^\]]*\]|"[^"]*"|'[^']*'/g) ?? [];
    return wordsPattern(words.map((word) => (word.match(QUOTED) ?? []).map((choice) => choice.slice(1, -1))));
  });
}

export const codex: Host = {
  name: 'codex',
  events: { SessionStart: 'start', UserPromptSubmit: 'prompt', PreToolUse: 'before', PostToolUse: 'after' },
  asks: false,
  hostedCalls: /"type":"web_search_call"/,
  folder,

  read(kind, payload) {
    if (kind === 'prompt') {
      // A sub-agent's prompt is the model's message to it.
      return payload.agent_id == null ? { kind, prompt: readPrompt(textField(payload, 'prompt')) } : undefined;
    }
    // No row describes `remote`, so paths on another machine are not judged as if they were here.
    const input = { ...toolInput(payload), ...(payload.tool_target_is_remote === true && { remote: true }) };
    const use = { ...codexUse(textField(payload, 'tool_name'), input), id: textOr(payload.tool_use_id) };
    if (kind === 'before') return { kind, use };
    const value = payload.tool_response ?? '';
    return { kind: 'after', use, value, isError: objectOr(value).isError === true };
  },

  // Codex runs the call if a refusal has no reason or any key that it does not know.
  answer(reply, payload): JsonObject {
    const hookEventName = textField(payload, 'hook_event_name');
    if (reply.kind === 'note') return { hookSpecificOutput: { hookEventName, additionalContext: reply.text } };
    // Here `allow` only marks a rewrite: the host's sandbox and approval still follow.
    const output: JsonObject =
      reply.kind === 'rewrite'
        ? { permissionDecision: 'allow', updatedInput: reply.args }
        : { permissionDecision: 'deny', permissionDecisionReason: reply.reason };
    return { hookSpecificOutput: { hookEventName, ...output } };
  },

  instructions: ({ workspace, env }) => [
    ...[folder(env), ...withAncestors(workspace)].flatMap((at) => [
      join(at, 'AGENTS.md'),
      join(at, 'AGENTS.override.md'),
    ]),
    ...filesIn(join(folder(env), 'memories')),
  ],

  async server({ server }, place) {
    const all = await Promise.all(
      codexSettings(place)
        .filter((file) => file !== REQUIREMENTS)
        .map(readSettings),
    );
    const entries = all
      .flatMap((settings) => Object.entries(objectOr(settings.mcp_servers)))
      .filter(([name]) => name === server || name.replace(/\W/g, '_') === server);
    // Which of two entries is in force depends on what the user trusts, so neither is believed.
    const entry = entries.length === 1 ? entries[0]?.[1] : undefined;
    return isObject(entry) ? (entry as ServerEntry) : undefined;
  },

  async restrictions(place) {
    const files = [...codexFolders(place), SYSTEM].flatMap((at) => filesIn(join(at, 'rules')));
    // An administrator's rules cannot allow.
    const required = listIn(dig(await readSettings(REQUIREMENTS), 'rules', 'prefix_rules')).map((rule) =>
      wordsPattern(listIn(dig(rule, 'pattern')).map((word) => textsIn(dig(word, 'token') ?? dig(word, 'any_of')))),
    );
    return [...files.flatMap((file) => prefixRules(textIfFile(file))), ...required];
  },
};
