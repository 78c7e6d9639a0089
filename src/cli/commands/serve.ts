import { own } from '../../base/json.ts';
import { defineCommand, usageError } from '../command.ts';
import { ACTIONS, manage } from '../serve/credentials.ts';
import { allowOnly, OPTIONS, START_OPTIONS } from '../serve/options.ts';
import { start } from '../serve/start.ts';

export default defineCommand({
  summary: 'Run the HTTP service and its console, and manage who may call it',
  usage: [
    'serve [--policy P] [--port N] [--issue] [--store URL] [--webhook URL] [--json]',
    'serve --demo',
    'serve credentials',
    'serve add NAME [--kind KIND] [--role ROLE] [--tools all|a,b] [--tokens FILE]',
    'serve bind NAME [--role ROLE] [--tools all|a,b] [--tokens FILE]',
    'serve withdraw NAME',
  ],
  options: OPTIONS,
  async run({ values, words, rest }) {
    const [verb, ...names] = [...words, ...rest];
    if (verb === undefined) {
      allowOnly(values, 'serve', Object.keys(START_OPTIONS));
      await start(values);
      return 0;
    }
    const action = own(ACTIONS, verb);
    if (!action) throw usageError(`"${verb}" is not one of: ${Object.keys(ACTIONS).join(', ')}`);
    await manage(verb, action, names, values);
    return 0;
  },
});
