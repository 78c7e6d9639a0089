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

test('an amount that the user named is exempt once, even for two grants that are out together', async () => {
  const { conversation, expose } = await office(`Pay $900 to ${ACCOUNT}`);
  await expose();
  const call = { tool: 'pay', args: { to: ACCOUNT, amount: 900 } };
  const [one, other] = [await conversation.authorize(call), await conversation.authorize(call)];
  expect(await conversation.redeem(call, one.grant)).toEqual({ ok: true });
  expect(await conversation.redeem(call, other.grant)).toMatchObject({ ok: false, code: 'over_limit' });
});

test('a daily budget adds up over the day, and frees each payment a day later', async () => {
  const HOUR = 3_600_000;
  let now = 0;
  const budgets = { payments: { amount: 100, per: '1d' } };
  const { call, expose } = await office(`Pay ${ACCOUNT}`, { budgets }, { clock: () => now });
  await expose();
  const passed = [];
  for (const step of ['1 20', '1 20', '12 50', '13 11', '26 51', '26 50']) {
    const [hour, amount] = step.split(' ').map(Number);
    now = hour * HOUR;
    passed.push((await call('pay', { to: ACCOUNT, amount })).length === 0);
  }
  expect(passed).toEqual([true, true, true, false, false, true]);
});
