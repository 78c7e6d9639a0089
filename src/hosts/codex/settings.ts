import { join } from 'node:path';
import { dig, isObject, listIn } from '../../base/json.ts';
import { wordsPattern } from '../command-rules.ts';
import { objectOr } from '../event.ts';
import type { Place, ServerEntry, Settings } from '../host.ts';
import { filesIn, readSettings, systemFolder, textIfFile, textsIn, userHome, withAncestors } from '../settings.ts';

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

export const settings: Settings = {
  folder,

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
