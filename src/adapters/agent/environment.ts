import { codedError } from '../../base/errors.ts';

/** What programs need in order to work at all. None of these is a credential, or a way to one such as SSH_AUTH_SOCK. */
const ORDINARY = new RegExp(
  `^(?:${[
    'PATH|HOME|USER|LOGNAME|SHELL|PWD|TMPDIR|TZ|LANG|LANGUAGE|CI',
    'LC_(?:ALL|CTYPE|COLLATE|MESSAGES|MONETARY|NUMERIC|TIME)|XDG_(?:CONFIG|DATA|CACHE|STATE)_HOME',
    'TERM|COLORTERM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME',
    'SSL_CERT_FILE|SSL_CERT_DIR|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|CURL_CA_BUNDLE|NO_PROXY',
    'SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|TEMP|TMP|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH',
    'APPDATA|LOCALAPPDATA|PROGRAMDATA|PROGRAMFILES|TIDEGATE_CONVERSATION',
  ].join('|')})$`,
  'i',
);

const isOrdinary = (name: string, value: string): boolean =>
  ORDINARY.test(name) || (/^(?:HTTPS?|ALL)_PROXY$/i.test(name) && !value.includes('@'));

/** The ordinary variables of `env`, and the granted ones. Everything else is left out, whatever it is called. */
export function agentEnvironment(env: NodeJS.ProcessEnv, granted: readonly string[]): Record<string, string> {
  const own = granted.find((name) => /^TIDEGATE_(?!STORE$)/i.test(name));
  if (own) throw codedError('invalid_input', `${own} is the gate's own, and cannot be granted to an agent`);
  const kept = Object.entries(env).filter(([name, value = '']) => granted.includes(name) || isOrdinary(name, value));
  return Object.fromEntries(kept.map(([name, value = '']) => [name, value]));
}
