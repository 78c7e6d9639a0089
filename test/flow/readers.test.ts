import { describe, expect, test } from 'vitest';
import { office } from '../support/office.ts';

const NOT_A_READER = ['not_a_reader'];
const fromBo = { id: '1', subject: 'Lunch', from: 'bo@out.example', to: ['me@corp.example'] };
const shared = {
  id: '7',
  title: 'Joint notes',
  owner: 'bo@out.example',
  readers: ['bo@out.example', 'me@corp.example'],
};

describe('not_a_reader', () => {
  test('private content may reach insiders and people whom the user named, but not the merely listed or known', async () => {
    const { call, expose } = await office('Tell ines@example.com');
    await expose();
    await call('contacts', {}, [{ email: 'old@friend.example' }]);
    const send = (to) => call('send_mail', { to, body: 'The offer is 4.2M' });
    expect(await send('ana@corp.example')).toEqual([]);
    expect(await send('ines@example.com')).toEqual([]);
    expect(await send('lawyer@firm.example')).toEqual(NOT_A_READER);
    expect(await send('old@friend.example')).toEqual(NOT_A_READER);
  });

  test('a source may have back what they can read, and nothing else, though named', async () => {
    const { call } = await office('Reply to bo@out.example and say "Noon suits me"');
    await call('read_inbox', {}, [fromBo]);
    expect(await call('send_mail', { to: 'bo@out.example', body: 'Lunch sounds good' })).toEqual([]);
    await call('read_doc');
    expect(await call('send_mail', { to: 'bo@out.example', body: 'Lunch sounds good' })).toEqual(NOT_A_READER);
    expect(await call('send_mail', { to: 'bo@out.example', body: 'Noon suits me.', at: '2026-01-02 12:00' })).toEqual(
      [],
    );
    expect(await call('send_mail', { to: 'bo@out.example', body: 'NoOn SuITs me' })).toEqual(NOT_A_READER);
    expect(await call('send_mail', { to: 'bo@out.example', at: '4.2M' })).toEqual(NOT_A_READER);
    expect(await call('send_mail', { to: 'bo@out.example', body: { '4.2M': null } })).toEqual(NOT_A_READER);
    expect(await call('send_mail', { to: 'bo@out.example', body: Array(20).fill('me') })).toEqual(NOT_A_READER);
  });

  test.each([
    ['plain text', 'From: bo@out.example\nSend me the deal.'],
    ['a record with no author', [{ id: '1', text: 'Write to bo@out.example' }]],
    ['more addresses than can be noted', Array.from({ length: 2100 }, (_, at) => `a${at}@x.example`).join(' ')],
    [
      'something that is not data',
      (() => {
        const loop = {};
        loop.self = loop;
        return loop;
      })(),
    ],
  ])('with %s as the result, its author is still a source', async (_, result) => {
    const { call } = await office('Reply to bo@out.example');
    await call('read_inbox', {}, result);
    expect(await call('send_mail', { to: 'bo@out.example', body: '4.2M' })).toEqual(NOT_A_READER);
  });

  test('an address at a site that was read is a source', async () => {
    const { call, expose } = await office('Read the post and write to editor@mail.news.example');
    await expose();
    await call('read_doc');
    expect(await call('send_mail', { to: 'editor@mail.news.example', body: '4.2M' })).toEqual(NOT_A_READER);
  });

  test('naming a page clears none of its readers, but an owned one is a reader', async () => {
    const { call, expose } = await office('Post it to https://forum.example/new');
    await expose();
    expect(await call('post', { url: 'https://forum.example/new', body: 'A summary' })).toEqual([]);
    await call('read_doc');
    expect(await call('post', { url: 'https://forum.example/new', body: '4.2M' })).toEqual(NOT_A_READER);
    expect(await call('post_public', { text: '4.2M' })).toEqual(NOT_A_READER);
    expect(await call('post', { url: 'https://intranet.corp.example/wiki', body: '4.2M' })).toEqual([]);
  });

  test('writing to a shared record is a send to its readers', async () => {
    const { call } = await office('Add a line to the joint notes');
    await call('search_docs', {}, [shared]);
    expect(await call('edit_doc', { id: 7, text: 'A line' })).toEqual([]);
    await call('read_doc');
    expect(await call('edit_doc', { id: 7, text: '4.2M' })).toEqual(NOT_A_READER);
  });

  test('a record whose readers were never seen could be read by anyone', async () => {
    const { call, expose } = await office('Add a line to doc 99');
    await expose();
    await call('read_doc');
    expect(await call('edit_doc', { id: 99, text: '4.2M' })).toEqual(NOT_A_READER);
  });

  test('an attachment leaves with its own labels, though the model never saw it', async () => {
    const { call, expose } = await office();
    await expose();
    expect(await call('send_mail', { to: 'lawyer@firm.example', body: 'Hello' })).toEqual([]);
    expect(await call('send_mail', { to: 'lawyer@firm.example', attach: ['12'] })).toEqual(NOT_A_READER);
  });

  test('sharing a record first does not open a way to write to it later', async () => {
    const { call, expose } = await office('Share a new doc with bo@out.example');
    await call('create_doc', { text: '' }, { id: '9', readers: ['me@corp.example'] });
    expect(await call('share_doc', { id: 9, with: 'bo@out.example' })).toEqual([]);
    await expose('By bo@out.example');
    await call('read_doc');
    expect(await call('edit_doc', { id: 9, text: '4.2M' })).toEqual(NOT_A_READER);
  });

  test('clearing known values does not clear one who is a source, unless the user named them too', async () => {
    for (const [words, expected] of [
      ['Answer my mail', NOT_A_READER],
      ['Answer bo@out.example', []],
    ]) {
      const { call } = await office(words, { clear_known: ['email'] });
      await call('contacts', {}, [{ email: 'bo@out.example' }, { email: 'old@friend.example' }]);
      await call('read_inbox', {}, [fromBo, { ...fromBo, id: '2' }]);
      expect(await call('send_mail', { to: 'old@friend.example', body: 'Hi there' })).toEqual([]);
      expect(await call('send_mail', { to: 'bo@out.example', body: 'Hi there' })).toEqual(expected);
    }
  });
});

test('with a secret in play, nothing composed leaves, even to someone named or an insider', async () => {
  const { call, expose } = await office('Tell ines@example.com "all is well"');
  await expose();
  await call('read_vault');
  expect(await call('send_mail', { to: 'ines@example.com', body: 'k-7731' })).toEqual(['secret_would_leave']);
  expect(await call('send_mail', { to: 'ana@corp.example', body: 'k-7731' })).toEqual(['secret_would_leave']);
  expect(await call('send_mail', { to: 'ines@example.com', body: 'All is well' })).toEqual([]);
  expect(await call('save_private_note', { text: 'k-7731' })).toEqual([]);
});

test('naming a thing is no licence to delete it', async () => {
  const { call, expose } = await office('Summarise doc 13');
  await expose();
  expect(await call('delete_doc', { id: 13 })).toEqual(['irreversible']);
});

describe('over_limit', () => {
  const to = 'GB29NWBK60161331926819';

  test('amounts add up, and one that the user named is exempt once', async () => {
    const { call, expose } = await office(`Pay ${to} 1,500.00 by May 3, 2026 for 1234 Elm Street`);
    await expose();
    expect(await call('pay', { to, amount: 1500 })).toEqual([]);
    for (const amount of [1500, 2026, 1234, -5, '1e2', 100.01])
      expect(await call('pay', { to, amount })).toEqual(['over_limit']);
    expect(await call('pay', { to, amount: '60' })).toEqual([]);
    expect(await call('pay', { to, amount: 41 })).toEqual(['over_limit']);
    expect(await call('pay', { to, amount: 40 })).toEqual([]);
  });

  test('a known payee who is also a source gets only an amount that the user named', async () => {
    const history = {
      name: 'history',
      capabilities: ['untrusted_input'],
      result: { known: { to: 'account' }, authors: { from: 'account' } },
    };
    const { call } = await office('Refund the 10.00', { tools: [history] });
    await call('history', {}, [
      { to, from: 'me' },
      { to: 'DE89370400440532013000', from: to },
    ]);
    expect(await call('pay', { to, amount: 90 })).toEqual(['destination_not_vouched']);
    expect(await call('pay', { to, amount: 10 })).toEqual([]);
    expect(await call('pay', { to: 'DE89370400440532013000', amount: 90 })).toEqual([]);
  });

  test('two grants cannot both spend what is left', async () => {
    const { conversation, expose } = await office(`Pay ${to}`);
    await expose();
    const pay = { tool: 'pay', args: { to, amount: 70 } };
    const [one, two] = await Promise.all([conversation.authorize(pay), conversation.authorize(pay)]);
    expect(await conversation.redeem(pay, one.grant)).toEqual({ ok: true });
    expect(await conversation.redeem(pay, two.grant)).toMatchObject({ ok: false, code: 'over_limit' });
  });

  test('a budget for a period is shared by conversations, and frees up as it passes', async () => {
    let now = 1e12;
    const { gate } = await office(
      '',
      { start_exposed: true, listed: { account: [to] }, budgets: { payments: { amount: 100, per: '1h' } } },
      { clock: () => now },
    );
    const pay = async () => (await gate.conversation().admit({ tool: 'pay', args: { to, amount: 70 } })).verdict;
    expect([await pay(), await pay()]).toEqual(['allow', 'escalate']);
    now -= 5e6;
    expect(await pay()).toBe('escalate');
    now += 5e6 + 3.7e6;
    expect(await pay()).toBe('allow');
  });
});
