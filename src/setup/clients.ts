import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

export const CLIENTS = {
  'claude-desktop': 'Claude Desktop',
  'claude-code': 'Claude Code',
  cursor: 'Cursor',
  vscode: 'VS Code',
  codex: 'Codex',
  'gemini-cli': 'Gemini CLI',
} as const;

export type Client = keyof typeof CLIENTS;

export interface ConfigPlace {
  readonly path: string;
  /** Undefined for a named file that is in no client's usual place. */
  readonly client: Client | undefined;
  /** A `project` file was merely found in the working folder, so a stranger may have written it. */
  readonly scope: 'user' | 'project' | 'named';
}

function applicationFolder(env: NodeJS.ProcessEnv): string {
  if (process.platform === 'win32') return env.APPDATA || join(homedir(), 'AppData', 'Roaming');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME || join(homedir(), '.config');
}

function editorFiles(user: string): string[] {
  const profiles = join(user, 'profiles');
  const folders = existsSync(profiles) ? readdirSync(profiles).map((id) => join(profiles, id)) : [];
  // Older releases kept servers in settings.json, under "mcp".
  return [user, ...folders].flatMap((folder) => [join(folder, 'mcp.json'), join(folder, 'settings.json')]);
}

function userFiles(env: NodeJS.ProcessEnv): Record<Client, string[]> {
  const applications = applicationFolder(env);
  return {
    'claude-desktop': [join(applications, 'Claude', 'claude_desktop_config.json')],
    'claude-code': [join(env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')],
    cursor: [join(homedir(), '.cursor', 'mcp.json')],
    vscode: ['Code', 'Code - Insiders', 'VSCodium'].flatMap((name) => editorFiles(join(applications, name, 'User'))),
    codex: [join(env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml')],
    'gemini-cli': [join(env.GEMINI_CLI_HOME || homedir(), '.gemini', 'settings.json')],
  };
}

const PROJECT_FILES: readonly (readonly [Client, string])[] = [
  ['claude-code', '.mcp.json'],
  ['cursor', join('.cursor', 'mcp.json')],
  ['vscode', join('.vscode', 'mcp.json')],
  ['codex', join('.codex', 'config.toml')],
  ['gemini-cli', join('.gemini', 'settings.json')],
];

function usualPlaces(cwd: string, env: NodeJS.ProcessEnv): ConfigPlace[] {
  const user = Object.entries(userFiles(env)).flatMap(([client, paths]) =>
    paths.map((path) => ({ path: resolve(path), client: client as Client, scope: 'user' as const })),
  );
  return [
    ...user,
    ...PROJECT_FILES.map(([client, name]) => ({ path: join(cwd, name), client, scope: 'project' as const })),
  ];
}

/** The server lists that exist for this user and this folder. A file with two names is given once. */
export function findConfigs(cwd: string, env: NodeJS.ProcessEnv): ConfigPlace[] {
  const found = new Map<string, ConfigPlace>();
  for (const place of usualPlaces(cwd, env).filter(({ path }) => existsSync(path))) {
    const file = realpathSync(place.path);
    if (!found.has(file)) found.set(file, place);
  }
  return [...found.values()];
}

export function namedConfig(file: string, env: NodeJS.ProcessEnv): ConfigPlace {
  const path = resolve(file);
  const usual = [dirname(path), dirname(dirname(path))].flatMap((folder) => usualPlaces(folder, env));
  const desktop = basename(path) === 'claude_desktop_config.json' ? 'claude-desktop' : undefined;
  return { path, client: usual.find((place) => place.path === path)?.client ?? desktop, scope: 'named' };
}
