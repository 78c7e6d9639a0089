import { spawnSync } from 'node:child_process';
import { messageOf } from '../../base/errors.ts';
import type { Json, JsonObject } from '../../base/json.ts';
import { claudeManaged, claudeSettings } from './claude-code.ts';
import { codexSettings, REQUIREMENTS } from './codex.ts';
import { untrustedInCodex } from './codex-trust.ts';
import { type Entry, entriesIn, hookFile } from './entries.ts';
import { PROBE_EVENT, textOr } from './event.ts';
import { geminiSettings } from './gemini-cli.ts';
import type { HostName, Place } from './host.ts';
import { HOSTS } from './hosts.ts';
import { dig, readSettings, textsIn } from './settings.ts';

export interface HookReport {
  readonly installed: boolean;
  /** Reasons why calls would pass unchecked, each with its fix. */
  readonly problems: string[];
  /** What the host shows to no hook, however it is set up. */
  readonly notCovered: string[];
}

const NOT_COVERED: Readonly<Record<HostName, readonly string[]>> = {
  'claude-code': [
    'claude --bare starts with no hooks, and a project that sets disableAllHooks switches them off',
    'the output of a command that you run with !, or that a slash command embeds, gets no label',
    'redirects that WebFetch follows on the same host',
    'descriptions of MCP tools, unless the server is behind the proxy',
  ],
  codex: [
    'a trusted project that sets [features] hooks = false switches the hooks off',
    'input typed into a running command (write_stdin); interactive shells and interpreters are refused',
    'web_search runs at the provider: its results count as untrusted, but it cannot be stopped (web_search = "disabled" turns it off)',
    'descriptions of MCP tools, unless the server is behind the proxy',
  ],
  'gemini-cli': [
    'a trusted folder that sets hooksConfig.enabled to false switches the hooks off',
    'the output of a command that you run with !, or that a custom command embeds, gets no label',
    'redirects that web_fetch follows',
    'descriptions of MCP tools, unless the server is behind the proxy',
  ],
};

interface Switch {
  /** From the weakest to the strongest. */
  files(place: Place): string[];
  readonly keys: readonly string[];
  isOff(value: Json): boolean;
}

const isTrue = (value: Json): boolean => value === true;
const isFalse = (value: Json): boolean => value === false;

const SWITCHES: Readonly<Record<HostName, readonly Switch[]>> = {
  'claude-code': [
    { files: claudeSettings, keys: ['disableAllHooks'], isOff: isTrue },
    { files: claudeManaged, keys: ['allowManagedHooksOnly'], isOff: isTrue },
    {
      files: claudeManaged,
      keys: ['strictPluginOnlyCustomization'],
      isOff: (value) => value === true || textsIn(value).includes('hooks'),
    },
  ],
  codex: [
    { files: codexSettings, keys: ['features', 'hooks'], isOff: isFalse },
    { files: () => [REQUIREMENTS], keys: ['allow_managed_hooks_only'], isOff: isTrue },
  ],
  'gemini-cli': [{ files: geminiSettings, keys: ['hooksConfig', 'enabled'], isOff: isFalse }],
};

/** The settings that keep the user's hooks from running, each with its fix. */
export async function switchedOff(host: HostName, place: Place): Promise<string[]> {
  const problems: string[] = [];
  for (const { files, keys, isOff } of SWITCHES[host]) {
    let culprits: string[] = [];
    for (const file of new Set(files(place))) {
      const value = dig(await readSettings(file), ...keys);
      if (value !== undefined && isOff(value)) culprits.push(file);
      // Only the user's own file is believed to undo a weaker one: a project's holds only where it is trusted.
      else if (value !== undefined && file === hookFile(host, place.env)) culprits = [];
    }
    problems.push(...culprits.map((file) => `${file} switches the hooks off: remove ${keys.join('.')} from it`));
  }
  return problems;
}

function weakEntries(host: HostName, entries: readonly Entry[]): string[] {
  const isWhole = ({ matcher, handler }: Entry): boolean =>
    !matcher && !handler.async && handler.if === undefined && (host === 'gemini-cli' || handler.onFailure === 'block');
  const weak = Object.keys(HOSTS[host].events).filter(
    (event) => !entries.some((entry) => entry.event === event && isWhole(entry)),
  );
  return weak.length > 0
    ? [`the hook for ${weak.join(', ')} is missing or does not block every call: run tidegate init`]
    : [];
}

/** Entries beside ours that stop the host from running ours. */
async function spoilers(
  host: HostName,
  settings: JsonObject,
  entries: readonly Entry[],
  place: Place,
): Promise<string[]> {
  if (host === 'codex' && JSON.stringify(settings.hooks).includes('"type":"http"')) {
    return ['Codex drops the whole of hooks.json, because it holds an http hook: remove that one'];
  }
  const all = host === 'gemini-cli' ? await Promise.all(geminiSettings(place).map(readSettings)) : [];
  const disabled = all.flatMap((each) => textsIn(dig(each, 'hooksConfig', 'disabled')));
  const isListed = ({ handler }: Entry): boolean => disabled.includes(textOr(handler.command) ?? '');
  return entries.some(isListed) ? ['the hook is listed in hooksConfig.disabled: remove it from there'] : [];
}

/** Starts the installed command as the host would. A hook that cannot start lets calls through in some hosts. */
function probe(host: HostName, command: string, { workspace, env }: Place): string[] {
  const input = JSON.stringify({ hook_event_name: PROBE_EVENT, session_id: 'doctor', cwd: workspace });
  const shell =
    process.platform === 'win32' ? { 'claude-code': 'bash', codex: true, 'gemini-cli': 'powershell' }[host] : true;
  const { stdout, stderr, error } = spawnSync(command, {
    shell,
    input,
    env,
    cwd: workspace,
    encoding: 'utf8',
    timeout: 30_000,
  });
  if (stdout?.includes('"deny"') && stdout.includes('protected_target')) return [];
  const why =
    stderr?.trim().split('\n').slice(0, 2).join(' ') ||
    error?.message ||
    'it did not object to a change of its own settings';
  return [`the installed hook does not work: ${why}`];
}

export async function inspectHooks(
  host: HostName,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<HookReport> {
  const [place, file, notCovered] = [{ workspace: cwd, env }, hookFile(host, env), [...NOT_COVERED[host]]];
  let entries: Entry[] = [];
  try {
    const settings = await readSettings(file);
    entries = entriesIn(host, settings);
    if (entries.length === 0) return { installed: false, problems: [], notCovered };
    const commands = new Set(entries.map(({ handler }) => textOr(handler.command) ?? ''));
    const problems = [
      ...weakEntries(host, entries),
      ...(await spoilers(host, settings, entries, place)),
      ...(await switchedOff(host, place)),
      ...(host === 'codex' ? await untrustedInCodex(file, entries, place) : []),
      ...[...commands].flatMap((command) => probe(host, command, place)),
    ];
    return { installed: true, problems, notCovered };
  } catch (cause) {
    return { installed: entries.length > 0, problems: [messageOf(cause)], notCovered };
  }
}
