import { dirname, join, resolve } from 'node:path';
import { dig, listIn, own } from '../../base/json.ts';
import { rulePattern, toolRules } from '../command-rules.ts';
import { objectOr } from '../event.ts';
import type { Place, ServerEntry, Settings } from '../host.ts';
import { filesIn, readSettings, systemFolder, textsIn, userHome, withAncestors } from '../settings.ts';

const SYSTEM = systemFolder('/etc/gemini-cli', '/Library/Application Support/GeminiCli', 'C:\\ProgramData\\gemini-cli');

const folder = (env: NodeJS.ProcessEnv): string => join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');

const folders = ({ workspace, env }: Place): string[] => [folder(env), join(workspace, '.gemini'), SYSTEM];

/** From the weakest to the strongest. */
export function geminiSettings({ workspace, env }: Place): string[] {
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM, 'settings.json');
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json');
  return [defaults, join(folder(env), 'settings.json'), join(workspace, '.gemini/settings.json'), system];
}

async function policyRules(file: string): Promise<RegExp[]> {
  const { rule: rules } = file.endsWith('.toml') ? await readSettings(file) : {};
  return listIn(rules)
    .map(objectOr)
    .filter(({ decision }) => decision !== 'allow')
    .flatMap(({ commandPrefix, commandRegex, argsPattern }) => [
      ...textsIn(commandPrefix).map(rulePattern),
      ...[...textsIn(commandRegex), ...textsIn(argsPattern)].map((source) => new RegExp(source)),
    ]);
}

export const settings: Settings = {
  folder,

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
