import { resolve } from 'node:path';
import { runHook } from '../../adapters/hooks/run.ts';
import { DEADLINE_SECONDS, writeAll } from '../../adapters/hooks/stdio.ts';
import { defaultHome } from '../../base/home.ts';
import { own } from '../../base/json.ts';
import { HOST_NAMES, HOSTS } from '../../hosts/hosts.ts';
import { type Command, defineCommand, POLICY_OPTION, usageError } from '../command.ts';

export const hookCommand = (readInput: (deadlineMs: number) => Uint8Array): Command =>
  defineCommand({
    summary: "Judge one of a coding agent's hook events, read from standard input",
    usage: [`hook ${HOST_NAMES.join('|')} [--policy PATH]`],
    options: {
      policy: POLICY_OPTION,
      home: { type: 'string', value: 'FOLDER', help: 'the state folder, in place of $TIDEGATE_HOME' },
      deadline: {
        type: 'string',
        value: 'SECONDS',
        help: `block if there is no answer by then (default ${DEADLINE_SECONDS})`,
      },
    },
    async run({ values, before: words }) {
      const host = words.length === 1 ? own(HOSTS, words[0] ?? '') : undefined;
      if (!host) throw usageError(`name one host: ${HOST_NAMES.join(', ')}`);
      const seconds = Number(values.deadline ?? DEADLINE_SECONDS);
      if (!(seconds > 0 && seconds <= 25))
        throw usageError('--deadline takes a number of seconds, above 0 and up to 25');
      const home = values.home ? resolve(values.home) : defaultHome();
      const options = { policy: values.policy ?? [], home, env: process.env, deadlineMs: seconds * 1000 };
      const { stdout, stderr, code } = await runHook(host, readInput(options.deadlineMs), options);
      if (stdout) writeAll(1, `${stdout}\n`);
      if (stderr) writeAll(2, `${stderr}\n`);
      // Work that missed the deadline must not keep the host waiting.
      process.exit(code);
    },
  });
