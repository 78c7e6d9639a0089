import type { Installation, McpClient } from '../host.ts';
import { readSettings } from '../settings.ts';
import { codexSettings, REQUIREMENTS, settings } from './settings.ts';
import { untrustedInCodex } from './trust.ts';

export const installation: Installation = {
  file: 'hooks.json',
  handler: { timeout: 30, onFailure: 'block' },
  windowsShell: 'cmd',
  switches: [
    { files: codexSettings, keys: ['features', 'hooks'], isOff: (value) => value === false },
    { files: () => [REQUIREMENTS], keys: ['allow_managed_hooks_only'], isOff: (value) => value === true },
  ],
  nextStep: 'Codex skips new hooks until you trust them: start codex, type /hooks and trust each of ours.',
  notCovered: [
    'a trusted project that sets [features] hooks = false switches the hooks off',
    'input typed into a running command (write_stdin); interactive shells and interpreters are refused',
    'web_search runs at the provider: its results count as untrusted, but it cannot be stopped (web_search = "disabled" turns it off)',
    'descriptions of MCP tools, unless the server is behind the proxy',
  ],

  async problems(file, entries, place) {
    const hasHttp = JSON.stringify((await readSettings(file)).hooks).includes('"type":"http"');
    return [
      ...(hasHttp ? ['Codex drops the whole of hooks.json, because it holds an http hook: remove that one'] : []),
      ...(await untrustedInCodex(file, entries, place)),
    ];
  },
};

export const client: McpClient = {
  title: 'Codex',
  userFiles: (env) => [`${settings.folder(env)}/config.toml`],
  projectFile: '.codex/config.toml',
  switches: ['enabled', 'enabled_tools', 'disabled_tools'],
  placeholders: 'none',
};
