import { posix } from 'node:path';
import type { ShellContext } from '../shell/effects.ts';

// The files that a command in a host's settings may run. Every word is tried as a path, so this errs towards too many.

/** Keys whose value is run or loaded, at any depth and for any host. */
const RUN_KEY =
  /(?:command|args|helper|refresh|export|instructions_file|config_file|envfile)$|^(?:notify|bash|powershell|cwd|node_options|bash_env)$/i;
/** A comment, or else a string or bare word with the sign that makes it a key. */
const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|#.*|("""[\s\S]*?"""|'''[\s\S]*?'''|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\n]*'|[\w-]+)(\s*[:=])?/g;
const VARIABLE = /\$\{[^}]*\}|\$\w+|%\w+%|\$\((?:git rev-parse|pwd|dirname)[^()]*\)|`(?:git rev-parse|pwd)[^`]*`/g;
const SCRIPT = /\.(?:[cm]?[jt]s|(?:ba|z)?sh|py|rb|pl|php|ps1|bat|cmd|jar|lua)$/i;
const DATA = /\.(?:log|jsonl|db|sqlite3?)$/i;
const INTERPRETER = /(?:^|\/)(?:node|bun|deno|tsx|python[\d.]*|(?:ba|z)?sh|source|run|-m)$/;
const MOVES = /^(?:cd|-C|--(?:directory|project|prefix|cwd|dir))$/;
const TASK_FILES = new Map([
  ...['npm', 'pnpm', 'yarn'].map((name) => [name, 'package.json'] as const),
  ['make', 'Makefile'],
  ['just', 'justfile'],
]);

function unquoted(token: string): string {
  const text = token.replace(/^("""|'''|"|')([\s\S]*)\1$/, '$2');
  if (!token.startsWith('"')) return text;
  return text.replace(/\\(?:u([\da-f]{4})|([nrt])|(.))/gi, (_, code, space, other) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : space ? '\n' : other,
  );
}

/** The commands in JSON or TOML settings. It goes by tokens, so a file that is half edited hides nothing. */
export function commandsIn(settings: string): string[] {
  const commands: string[] = [];
  let key = '';
  for (const [, token, sign] of settings.matchAll(TOKEN)) {
    if (token === undefined) continue;
    if (sign) key = unquoted(token);
    else if (/^["']/.test(token) && RUN_KEY.test(key)) {
      const text = unquoted(token);
      if (key === 'cwd') commands.push(`cd "${text}"`);
      else if (!/args$/i.test(key)) commands.push(text);
      else commands.push(`${commands.pop() ?? ''} ${text}${text.includes(' ') ? ` "${text}"` : ''}`);
    }
  }
  return commands;
}

/** The scripts of a package.json that these commands call by name. */
export function packageScripts(manifest: string, commands: readonly string[]): string[] {
  const words = new Set(commands.flatMap(wordsOf));
  const [, scripts = ''] = /"scripts"\s*:\s*\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)/.exec(manifest) ?? [];
  const strings = scripts.match(/"(?:[^"\\]|\\.)*"/g)?.map(unquoted) ?? [];
  return strings.filter((_, at) => at % 2 === 1 && words.has(strings[at - 1] ?? ''));
}

/** Any variable but the home is taken for the project's folder. Quoted text counts whole, and word by word. */
function wordsOf(command: string): string[] {
  const plain = command
    .replace(VARIABLE, (name) => (/\b(?:HOME|userHome|USERPROFILE)\b/.test(name) ? '~' : '.'))
    .replace(/(?<=\s|\d)>>?\s*[^\s;&|]+/g, ' ');
  const whole = plain.match(/(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()=`])+/g) ?? [];
  const words = [...whole, ...whole.flatMap((word) => (/[\s=;&|]/.test(word) ? word.split(/[\s;&|<>()=`]+/) : []))];
  return words.map((word) => word.replace(/["']|\\(?= )/g, '').replaceAll('\\', '/')).filter(Boolean);
}

/** The files, and folders of code, that these commands name from any of these folders. A missing script counts too. */
export function scriptsIn(disk: ShellContext, commands: readonly string[], folders: readonly string[]): string[] {
  const lines = commands.map(wordsOf);
  const from = (bases: readonly string[], word: string): string[] =>
    /^[~/]/.test(word) ? [word.replace(/^~(?=\/|$)/, () => disk.home)] : bases.map((base) => posix.join(base, word));
  const moves = lines.flatMap((words) => words.filter((_, at) => MOVES.test(words[at - 1] ?? '')));
  const bases = [...new Set([...folders, ...moves.flatMap((word) => from(folders, word))])];
  const scriptsAt = (word: string, before: string | undefined): string[] => {
    const isRun = before === undefined ? word.includes('/') : INTERPRETER.test(before);
    const module = word.replaceAll('.', '/');
    const names = before === '-m' ? [`${module}.py`, module] : [TASK_FILES.get(word) ?? word];
    const paths = [...names, ...(before === 'node' ? [`${word}.js`] : [])].flatMap((name) => from(bases, name));
    const present = paths.filter((path) =>
      disk.status(path) ? !DATA.test(path) : isRun && /\w/.test(word) && word !== 'run' && isCode(disk, path),
    );
    // A first word with no slash is looked up on PATH.
    const mayAppear = (isRun && word.includes('/')) || (before !== undefined && before !== '-m' && SCRIPT.test(word));
    return present.length > 0 || !mayAppear ? present : paths.filter((path) => !disk.list(path));
  };
  return lines.flatMap((words) => words.flatMap((word, at) => scriptsAt(word, words[at - 1])));
}

/** An interpreter can start this folder. */
const isCode = (disk: ShellContext, folder: string): boolean =>
  !!disk.list(folder)?.some((name) => /^(?:(?:index|main|__main__)\.\w+|package\.json)$/.test(name));
