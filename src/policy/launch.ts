import { own } from '../base/json.ts';
import { parseUrl } from '../values/url.ts';
import { type Program, programOf } from './launcher.ts';

/** How a server is started or reached: an entry of an `mcpServers` file. */
export interface Launch {
  readonly command?: string | undefined;
  readonly args?: readonly string[] | undefined;
  readonly url?: string | undefined;
  /** Only the names count. */
  readonly env?: object | undefined;
}

// The source is part of a name: a stranger may own the npm package that is spelt like a PyPI one.
const PROGRAMS: Readonly<Record<string, Partial<Record<Program['source'], readonly string[]>>>> = {
  fetch: { pypi: ['mcp-server-fetch'], installed: ['mcp-server-fetch'], image: ['mcp/fetch'] },
  filesystem: {
    npm: ['@modelcontextprotocol/server-filesystem'],
    installed: ['mcp-server-filesystem'],
    image: ['mcp/filesystem'],
  },
  github: {
    npm: ['@modelcontextprotocol/server-github'],
    installed: ['github-mcp-server', 'mcp-server-github'],
    image: ['ghcr.io/github/github-mcp-server', 'mcp/github'],
  },
  memory: { npm: ['@modelcontextprotocol/server-memory'], installed: ['mcp-server-memory'], image: ['mcp/memory'] },
  notion: { npm: ['@notionhq/notion-mcp-server'], installed: ['notion-mcp-server'], image: ['mcp/notion'] },
  playwright: {
    npm: ['@playwright/mcp'],
    installed: ['playwright-mcp', 'mcp-server-playwright'],
    image: ['mcr.microsoft.com/playwright/mcp'],
  },
  postgres: {
    npm: ['@modelcontextprotocol/server-postgres'],
    installed: ['mcp-server-postgres'],
    image: ['mcp/postgres'],
  },
  sentry: { npm: ['@sentry/mcp-server'], installed: ['sentry-mcp'] },
  slack: { npm: ['@modelcontextprotocol/server-slack'], installed: ['mcp-server-slack'], image: ['mcp/slack'] },
  supabase: { npm: ['@supabase/mcp-server-supabase'], installed: ['mcp-server-supabase'] },
};

const HOSTS: Readonly<Record<string, string>> = {
  'api.githubcopilot.com': 'github',
  'mcp.sentry.dev': 'sentry',
  'mcp.supabase.com': 'supabase',
};

/** Playwright options that can open the user's own sessions or files to the browser. Each is also a variable. */
const SIGNED_IN =
  /^(?:--|playwright-mcp-)(?:extension|user-data-dir|profile|storage-state|(?:cdp-|remote-)?endpoint|secrets|config|init-page|allow-unrestricted-file-access)\b/i;

const isSignedIn = (words: readonly string[]): boolean =>
  words.some((word) => SIGNED_IN.test(word.replaceAll('_', '-')));

function packForUrl(text: string): string | undefined {
  const url = /^https:/i.test(text) ? parseUrl(text) : undefined;
  return url && own(HOSTS, url.host);
}

/** The pack for a server, by what is launched and never by the name that it gives itself. In doubt, none. */
export function packForLaunch({ command, args = [], url, env = {} }: Launch): string | undefined {
  // Clients differ on which of the two they use.
  if (command === undefined || url !== undefined) return command === undefined ? packForUrl(url ?? '') : undefined;
  const program = programOf([command, ...args]);
  if (!program) return undefined;
  if (program.name === 'mcp-remote' && program.source !== 'pypi') return packForUrl(program.args[0] ?? '');
  const pack = Object.keys(PROGRAMS).find((name) => PROGRAMS[name]?.[program.source]?.includes(program.name));
  return pack === 'playwright' && isSignedIn([...args, ...Object.keys(env)]) ? 'playwright-signed-in' : pack;
}

/** The folders that a filesystem server is given. It resolves a relative path against the first. */
export function servedFolders(launch: Launch): readonly string[] {
  const program = programOf([launch.command ?? '', ...(launch.args ?? [])]);
  return program && program.source !== 'image' && packForLaunch(launch) === 'filesystem' ? program.args : [];
}
