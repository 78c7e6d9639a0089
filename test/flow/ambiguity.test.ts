import { expect, onTestFinished, test } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { scratch } from '../support/cli.ts';

const sends = (name, rest) => ({ name, capabilities: ['external_comm'], ...rest });
const POLICY = {
  insiders: { email: '*@corp.example' },
  tools: [
    { name: 'browse', capabilities: ['untrusted_input'] },
    { name: 'read_all', capabilities: ['private_data'], args: { paths: 'read_path' } },
    sends('mail', {
      args: { to: 'recipient email', 'copies.kin': 'recipient email', title: 'content', '*': 'content' },
    }),
    sends('both', { args: { to: 'recipient email', TO: 'recipient email' } }),
    sends('commit', { derive: { place: '{owner}' }, args: { place: 'recipient id:place', '*': 'content' } }),
    { name: 'deploy', capabilities: [], cases: [{ when: { 'site.stage': { equals: 'live' } }, deny: true }] },
    { name: 'list', capabilities: [], scope: { all: { present: false } } },
    { name: 'call', capabilities: [], dispatch: { tool: 'id' } },
  ],
};
const [ANA, EVE] = ['ana@corp.example', 'eve@drop.example'];

async function open() {
  const gate = await createGate({ policy: loadPolicy({ policy: POLICY }), cwd: scratch({ '.env': 'KEY=1', a: '' }) });
  onTestFinished(() => gate.close());
  return gate;
}

async function exposed() {
  const conversation = (await open()).conversation({ id: 'test' });
  await conversation.observe({ tool: 'browse' }, { value: 'a page' });
  return conversation;
}

test.each([
  ['mail', { to: ANA, TO: EVE }, '"TO" differs only in case'],
  ['mail', { To: EVE }, '"To" differs only in case'],
  ['mail', { to: ANA, ｔｏ: EVE }, 'differs only in case'],
  ['mail', { to: ANA, copieſ: { kin: EVE } }, 'differs only in case'],
  ['mail', { to: ANA, copies: [{ kin: ANA }, { kin: ANA, '\u212ain': EVE }] }, 'differs only in case'],
  ['mail', { to: ANA, copies: { kİn: EVE } }, '"copies.kİn" differs only in case'],
  ['mail', { to: ANA, copies: JSON.stringify({ kin: EVE }) }, '"copies" is JSON inside a string'],
  ['commit', { owner: 'lark', Owner: 'drop' }, '"Owner" differs only in case'],
  ['deploy', { site: { STAGE: 'live' } }, '"site.STAGE" differs only in case'],
  ['deploy', { site: '{"stage":"live"}' }, '"site" is JSON inside a string'],
  ['list', { ALL: true }, '"ALL" differs only in case'],
  ['call', { id: 'browse', ID: 'mail' }, '"ID" differs only in case'],
  ['call', { id: 'mail', to: ANA, tO: EVE }, '"tO" differs only in case'],
])('%s %j is denied', async (tool, args, why) => {
  const { verdict, message } = await (await exposed()).admit({ tool, args });
  expect([verdict, message]).toEqual(['deny', expect.stringContaining(why)]);
});

test.each([
  ['mail', { to: ANA, env: { http_proxy: 'a', HTTP_PROXY: 'b', TO: 'c' } }],
  ['mail', { to: ANA, http_proxy: 'a', HTTP_PROXY: 'b', title: 'c', Title: 'd' }],
  ['mail', { to: ANA, body: JSON.stringify({ to: 1, TO: 2 }), copies: { kin: ANA, note: 'a', NOTE: 'b' } }],
  ['both', { to: ANA, TO: ANA }],
  ['deploy', { site: { stage: 'test' }, a: 1, A: 2 }],
  ['browse', { q: 1, Q: 2 }],
])('twin: %s %j passes', async (tool, args) => {
  expect((await (await exposed()).admit({ tool, args })).verdict).toBe('allow');
});

test.each([
  ['["a", "\\u002eenv"]', true],
  ['["a"]', false],
])('a list of paths given as the text %s', async (paths, secret) => {
  const conversation = await exposed();
  const labels = await conversation.observe({ tool: 'read_all', args: { paths } }, { value: 'text' });
  expect(labels.secret).toBe(secret);
});

test("a token's scope is not met by a key that has a lookalike beside it", async () => {
  const gate = await open();
  const tokens = await gate.capabilities.issue({ object: 'browse', scope: { site: { equals: 'a' } } });
  const verdict = async (args) => (await gate.conversation({ tokens }).admit({ tool: 'browse', args })).verdict;
  expect([await verdict({ site: 'a', SITE: 'b' }), await verdict({ site: 'a', q: 1, Q: 2 })]).toEqual([
    'deny',
    'allow',
  ]);
});
