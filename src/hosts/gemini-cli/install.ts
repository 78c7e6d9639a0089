import { dig } from '../../base/json.ts';
import { textOr } from '../event.ts';
import type { Installation, McpClient } from '../host.ts';
import { readSettings, textsIn } from '../settings.ts';
import { geminiSettings, settings } from './settings.ts';

export const installation: Installation = {
  file: 'settings.json',
  // It runs the call when a hook is late and has no setting to stop that, so it is told to wait as long as a timer can,
  // in milliseconds. The hook's own deadline is what ends a wait.
  handler: { timeout: 2 ** 31 - 1 },
  windowsShell: 'powershell',
  switches: [{ files: geminiSettings, keys: ['hooksConfig', 'enabled'], isOff: (value) => value === false }],
  notCovered: [
    'a trusted folder that sets hooksConfig.enabled to false switches the hooks off',
    'the output of a command that you run with !, or that a custom command embeds, gets no label',
    'redirects that web_fetch follows',
    'descriptions of MCP tools, unless the server is behind the proxy',
  ],

  async problems(_, entries, place) {
    const all = await Promise.all(geminiSettings(place).map(readSettings));
    const disabled = all.flatMap((settings) => textsIn(dig(settings, 'hooksConfig', 'disabled')));
    const isListed = entries.some(({ handler }) => disabled.includes(textOr(handler.command) ?? ''));
    return isListed ? ['the hook is listed in hooksConfig.disabled: remove it from there'] : [];
  },
};

export const client: McpClient = {
  title: 'Gemini CLI',
  userFiles: (env) => [`${settings.folder(env)}/settings.json`],
  projectFile: '.gemini/settings.json',
  switches: ['includeTools', 'excludeTools'],
  placeholders: 'bare',
  httpKey: 'httpUrl',
};
