import { expect, test } from 'vitest';
import { createGate } from '../../../src/gate/create.ts';
import { scratch, tidegate } from '../../support/cli.ts';

test.each(['approvals', 'audit', 'demo', 'explain', 'export', 'keys', 'prove', 'reset', 'token', 'trust'])(
  '%s reads a word after -- as it reads one without',
  (command) => {
    const place = { home: scratch(), cwd: scratch(), input: '' };
    const plain = tidegate([command, 'stray'], place);
    expect(plain.status).toBe(2);
    expect(tidegate([command, '--', 'stray'], place)).toEqual(plain);
  },
);

test("help COMMAND gives that command's help", () => {
  expect(tidegate(['help', 'reset'])).toEqual(tidegate(['reset', '--help']));
});

test('a misspelt right is pointed out', () => {
  const issue = (rights) => tidegate(['token', 'issue', '--object', 'fs.read', '--rights', rights]);
  expect(issue('read,delegate')).toMatchObject({ status: 0, stderr: '' });
  expect(issue('raed')).toMatchObject({ status: 0, stderr: expect.stringContaining('no right "raed"') });
});

test('a bare reset ends the conversation that the environment names, as a proxy started there would use', async () => {
  const home = scratch();
  const gate = await createGate({ home });
  for (const id of ['default', 'work']) await gate.conversation({ id }).absorb('page', ['untrusted_input']);
  await gate.close();
  const { stdout } = tidegate(['reset', '--json'], { home, env: { TIDEGATE_CONVERSATION: 'work' } });
  expect(JSON.parse(stdout)).toEqual({ reset: ['work'] });
});
