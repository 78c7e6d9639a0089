import { readdirSync } from 'node:fs';
import { codeOf, messageOf } from '../base/errors.ts';
import { packageVersion } from '../base/package.ts';
import { type Command, columns, print, usageError, warn, warnSafely } from './command.ts';

// Each file in commands/ is one command, loaded only when it is called.
const folder = new URL('./commands/', import.meta.url);
const names = (): string[] => readdirSync(folder).map((file) => file.replace(/\.js$/, ''));
const load = async (name: string): Promise<Command> => (await import(new URL(`${name}.js`, folder).href)).default;

async function overview(): Promise<string> {
  const rows = await Promise.all(names().map(async (name) => [name, (await load(name)).summary]));
  return `Usage: tidegate COMMAND [options]\n\n${columns(rows, '  ')}\n\nEvery command has --help.`;
}

async function main([name, ...argv]: string[]): Promise<number> {
  if (name === '--version' || name === '-v') print(packageVersion());
  else if (name === 'help' && argv[0] !== undefined && !argv[0].startsWith('-')) return main([argv[0], '--help']);
  else if (name === undefined || ['--help', '-h', 'help'].includes(name)) print(await overview());
  else if (names().includes(name)) return (await load(name)).start(argv);
  else throw usageError(`there is no command "${name}"; the commands are ${names().join(', ')}`);
  return name === undefined ? 2 : 0;
}

process.stdout.on('error', (cause) => {
  if (codeOf(cause) !== 'EPIPE') throw cause;
});

const argv = process.argv.slice(2);
main(argv).then(
  (code) => {
    process.exitCode = code;
  },
  (cause: unknown) => {
    warnSafely(messageOf(cause));
    if (codeOf(cause) === 'usage') warn(`see tidegate ${names().includes(argv[0] ?? '') ? `${argv[0]} ` : ''}--help`);
    process.exitCode = 2;
  },
);
