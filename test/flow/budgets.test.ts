import { expect, test } from 'vitest';
import { office } from '../support/office.ts';

const ACCOUNT = 'GB33BUKB20201555555555';

test("a row's budget counts each call once, whether or not its amount shares that budget", async () => {
  const tools = [
    { name: 'ping', capabilities: [], effect: 'write', budget: 'few', args: {} },
    { name: 'buy', capabilities: [], effect: 'write', budget: 'few', args: { n: { role: 'amount', budget: 'few' } } },
    { name: 'tip', capabilities: [], effect: 'write', args: { n: { role: 'amount', budget: 'few' } } },
  ];
  const { call, expose } = await office('', { budgets: { few: { amount: 9, calls: 3 } }, tools });
  await expose();
  expect([await call('ping'), await call('buy', { n: 0 }), await call('tip', { n: 1 })]).toEqual([[], [], []]);
  expect(await call('ping')).toEqual(['over_limit']);
});

test.each([true, '1e3', '-1', { value: 1 }])('%j is no amount', async (amount) => {
  const { call, expose } = await office(`Pay ${ACCOUNT}`);
  await expose();
  expect(await call('pay', { to: ACCOUNT, amount })).toContain('over_limit');
});

test('links are counted only once something private has been seen', async () => {
  const { conversation, call, expose } = await office('', { link_budget: { private: 1 } });
  const links = ['a', 'b', 'c'].map((name) => `https://${name}.example/page`);
  await expose(links.join(' '));
  expect(await call('fetch', { url: links[0] })).toEqual([]);
  await call('read_doc');
  expect(await call('fetch', { url: links[1] })).toEqual([]);
  const { objections } = await conversation.preview({ tool: 'fetch', args: { url: links[2] } });
  expect(objections).toMatchObject([{ code: 'over_limit', fix: 'raise link_budget.private' }]);
});

test("a row's own standing binds a fetch that would otherwise carry nothing", async () => {
  const url = { role: 'recipient', kind: 'url', standing: ['listed'] };
  const row = { name: 'api', capabilities: ['untrusted_input', 'external_comm'], args: { url } };
  const { call, expose } = await office('', { tools: [row] });
  await expose();
  expect(await call('api', { url: 'https://api.vendor.example/a' })).toEqual([]);
  expect(await call('api', { url: 'https://drop.example/a' })).toEqual(['destination_not_vouched']);
});
