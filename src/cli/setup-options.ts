import { defaultHome } from '../base/home.ts';
import { quote, suggest } from '../policy/place.ts';
import { CLIENT_NAMES, type Client, clientOf } from '../setup/clients.ts';
import type { Selection } from '../setup/targets.ts';
import { usageError, type Values } from './command.ts';

export const SELECTION_OPTIONS = {
  client: { type: 'string', multiple: true, value: 'NAME', help: `only this one of: ${CLIENT_NAMES.join(', ')}` },
  config: { type: 'string', multiple: true, value: 'FILE', help: 'only this config file; may be repeated' },
  'no-hooks': { type: 'boolean', help: "leave out the coding agents' hooks" },
} as const;

export const NOTHING_FOUND = 'Found no MCP servers and no coding agent. Name one with --config or --client.';

function clientNamed(word: string): Client {
  const client = CLIENT_NAMES.find((name) => name === word.trim().toLowerCase());
  if (client) return client;
  throw usageError(`there is no client ${quote(word)}. ${suggest(word, CLIENT_NAMES)}`);
}

export function selectionOf(values: Values<typeof SELECTION_OPTIONS>, files: readonly string[]): Selection {
  return {
    cwd: process.cwd(),
    env: process.env,
    home: defaultHome(),
    clients: (values.client ?? []).flatMap((list) => list.split(',')).map(clientNamed),
    files: [...(values.config ?? []), ...files],
    hooks: !values['no-hooks'],
  };
}

export const clientTitle = (client: Client | undefined): string => clientOf(client)?.title ?? 'MCP client';
