import { dirname, join } from 'node:path';
import { dig, type Json, listIn } from '../../base/json.ts';
import { packageVersion } from '../../base/package.ts';
import type { HookEntry, Place } from '../host.ts';
import { readSettings } from '../settings.ts';

const keyOf = (file: string, { event, group, index }: HookEntry): string =>
  `${file}:${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${group}:${index}`;

/** Codex's own account of its hooks. Undefined if it is not on the PATH or gives none. */
export async function codexHooks({ workspace, env }: Place): Promise<Json[] | undefined> {
  // Loaded here, since every hook call loads this file.
  const [{ default: spawn }, { createInterface }] = await Promise.all([import('cross-spawn'), import('node:readline')]);
  const server = spawn('codex', ['app-server'], {
    cwd: workspace,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
    timeout: 15_000,
  });
  const { stdin, stdout } = server;
  if (!stdin || !stdout) return undefined;
  for (const source of [server, stdin]) source.on('error', () => stdout.push(null));
  const send = (message: Json): boolean => stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'tidegate', version: packageVersion() } } });
  try {
    for await (const line of createInterface({ input: stdout })) {
      const { id, result } = JSON.parse(line);
      if (id === 1) send({ id: 2, method: 'hooks/list', params: { cwds: [workspace] } });
      if (id === 2) return result && listIn(dig(result, 'data')).flatMap((folder) => listIn(dig(folder, 'hooks')));
    }
    return undefined;
  } catch {
    return undefined;
  } finally {
    stdin.end();
    server.kill();
  }
}

/** Codex skips a hook in silence until the user has trusted it, and again after it changes. */
export async function untrustedInCodex(file: string, entries: readonly HookEntry[], place: Place): Promise<string[]> {
  const listed = await codexHooks(place);
  const state = dig(await readSettings(join(dirname(file), 'config.toml')), 'hooks', 'state');
  const runs = (key: string): boolean =>
    listed
      ? listed.some(
          (hook) =>
            dig(hook, 'key') === key && dig(hook, 'trustStatus') === 'trusted' && dig(hook, 'enabled') !== false,
        )
      : dig(state, key, 'trusted_hash') !== undefined && dig(state, key, 'enabled') !== false;
  if (entries.every((entry) => runs(keyOf(file, entry)))) return [];
  return ['Codex skips the hooks until you trust them: start codex, type /hooks and trust each Tidegate entry'];
}
