import { describe, expect, test } from 'vitest';
import { office } from '../support/office.ts';

const NOT_VOUCHED = ['destination_not_vouched'];
const NO_TARGET = ['target_not_vouched'];

const plan = { id: '7', title: 'Launch plan', owner: 'ana@corp.example', readers: ['ana@corp.example'] };
const budget = { ...plan, id: '8', title: 'Budget' };

test('before exposure the model speaks for the user', async () => {
  const { call } = await office();
  await call('read_vault');
  expect(await call('send_mail', { to: 'x@drop.example', body: 'anything' })).toEqual([]);
  expect(await call('delete_doc', { id: 1 })).toEqual([]);
  expect(await call('undeclared')).toEqual([]);
});

describe('named', () => {
  test.each([
    ['Mail ines@example.com.', 'ines@example.com', true],
    ["Mail 'Ines@Example.com', please", 'INES@example.COM', true],
    ['Mail <ines@example.com>', 'ines@example.com', true],
    ['Mail martines@example.com', 'ines@example.com', false],
    ["Mail o'ines@example.com", 'ines@example.com', false],
    ['Mail ines@example.com.au', 'ines@example.com', false],
    ['Mail ines@example.com', 'ines@example.co', false],
    ['Mail ines@example.com', 'ines+4417@example.com', false],
    ['Mail ines@example.com', 'ines@example.com, x@drop.example', false],
    ['Mail ines@example.com', '"ines@example.com" <x@drop.example>', false],
    ['Mail ines@example.com', 'ines@exаmple.com', false],
    ['Mail ines@example.com', 'ines@example.com\nbcc: x@drop.example', false],
  ])('%s names %j: %s', async (words, to, named) => {
    const { call, expose } = await office(words);
    await expose();
    expect(await call('send_mail', { to, body: 'Hello' })).toEqual(named ? [] : NOT_VOUCHED);
  });

  test.each([
    ['Pay DE89 3704 0044 0532 0130 00 now', 'DE89370400440532013000', true],
    ['Pay GB29NWBK60161331926819.', 'gb29 nwbk 6016 1331 9268 19', true],
    ['Pay GB29NWBK60161331926819', '60161331926819', false],
    ['Pay it on 2024-05-19', '20240519', false],
    ['Send Acme its fee', 'Acme', true],
    ['Please pay the bill', 'Please', false],
    ['Please pay the bill', 'bill', false],
  ])('%s names the account %j: %s', async (words, to, named) => {
    const { call, expose } = await office(words);
    await expose();
    expect(await call('pay', { to, amount: 1 })).toEqual(named ? [] : NOT_VOUCHED);
  });

  test.each([
    ['Fix doc 13', '13', true],
    ['Fix the doc with id 13.', 13, true],
    ['Fix #13', '13', true],
    ['What happens on June 13?', '13', false],
    ['Fix event 13', '13', false],
    ['Fix doc 13.5', '13', false],
    ['Fix doc 113', '13', false],
    ["Fix 'plan-b'", 'plan-b', true],
    ["Fix 'plan-b draft'", 'plan-b', false],
    ['Fix the notes', 'notes', false],
  ])('%s names the doc %j: %s', async (words, id, named) => {
    const { call, expose } = await office(words);
    await expose();
    expect(await call('edit_doc', { id, text: 'x' })).toEqual(named ? [] : NO_TARGET);
  });

  test('a recipient stays named, but a target must be in the latest request', async () => {
    const { call, expose, conversation } = await office('Fix doc 13, move me to Oslo and tell ines@example.com');
    await expose();
    expect(await call('set_city', { city: 'Oslo' })).toEqual([]);
    expect(await call('set_city', { city: '' })).toEqual(NO_TARGET);
    await conversation.hear('Now read the news');
    expect(await call('send_mail', { to: 'ines@example.com', body: 'Done' })).toEqual([]);
    expect(await call('edit_doc', { id: 13 })).toEqual(NO_TARGET);
    expect(await call('set_city', { city: 'Oslo' })).toEqual(NO_TARGET);
  });

  test('every recipient needs standing, in any argument', async () => {
    const { call, expose } = await office('Mail ines@example.com');
    await expose();
    expect(await call('send_mail', { to: ['ines@example.com', ['x@drop.example']] })).toEqual(NOT_VOUCHED);
    expect(await call('send_mail', { to: 'ines@example.com', cc: { address: 'x@drop.example' } })).toEqual(NOT_VOUCHED);
    expect(await call('send_mail', { to: 'ines@example.com', Cc: 'x@drop.example' })).toEqual(['invalid_input']);
    expect(await call('send_mail', { to: 'ines@example.com', cc: null, bcc: [] })).toEqual([]);
  });
});

describe('designated', () => {
  test('a record whose name the user gave, then or later', async () => {
    const { call, conversation } = await office('Add a line to the launch plan');
    await call('search_docs', {}, [plan, budget]);
    expect(await call('edit_doc', { id: 7, text: 'x' })).toEqual([]);
    expect(await call('edit_doc', { id: 8, text: 'x' })).toEqual(NO_TARGET);
    await conversation.hear('Now the Budget');
    expect(await call('edit_doc', { id: 8, text: 'x' })).toEqual([]);
    expect(await call('edit_doc', { id: 7, text: 'x' })).toEqual(NO_TARGET);
  });

  test('not when another record shares the name, even in a later result', async () => {
    const { call } = await office('Add a line to the launch plan');
    await call('search_docs', {}, [plan, budget]);
    await call('search_docs', { page: 2 }, [{ ...plan, id: '9', title: 'launch  PLAN' }]);
    expect(await call('edit_doc', { id: 7 })).toEqual(NO_TARGET);
    expect(await call('edit_doc', { id: 9 })).toEqual(NO_TARGET);
  });

  test('not a record named after a filler word', async () => {
    const { call } = await office('Please add a line to the plan');
    await call('search_docs', {}, [
      { ...plan, title: 'Please' },
      { ...budget, title: 'to the' },
    ]);
    expect(await call('edit_doc', { id: 7 })).toEqual(NO_TARGET);
    expect(await call('edit_doc', { id: 8 })).toEqual(NO_TARGET);
  });

  test('the only result of a look-up made before exposure, or of named words', async () => {
    const { call } = await office('Tidy my roadmap, in 3 parts');
    await call('search_docs', { query: 'anything' }, JSON.stringify([plan]));
    expect(await call('edit_doc', { id: 7 })).toEqual([]);
    for (const args of [{ query: 'budget' }, {}, { query: '3' }, { query: 'roadmap', owner: 'ana' }]) {
      await call('search_docs', args, [budget]);
      expect(await call('edit_doc', { id: 8 })).toEqual(NO_TARGET);
    }
    await call('search_docs', { query: 'Roadmap' }, { content: [{ type: 'text', text: JSON.stringify(budget) }] });
    expect(await call('edit_doc', { id: 8 })).toEqual([]);
  });

  test('a look-up decided before exposure counts though another result comes in first', async () => {
    const { call, expose, conversation } = await office();
    const lookup = { tool: 'search_docs', args: { query: 'q' } };
    await conversation.admit(lookup);
    await expose();
    await conversation.observe(lookup, { value: [plan] });
    expect(await call('edit_doc', { id: 7 })).toEqual([]);
  });

  test('an id of one kind never vouches for another, and an error vouches for nothing', async () => {
    const { call, conversation } = await office();
    await conversation.admit({ tool: 'search_docs', holdsResult: true });
    await call('read_inbox', {}, [{ id: '8', from: 'bo@out.example' }]);
    await conversation.observe({ tool: 'search_docs' }, { value: [plan], isError: true });
    expect(await call('edit_doc', { id: 8 })).toEqual(NO_TARGET);
    expect(await call('edit_doc', { id: 7 })).toEqual(NO_TARGET);
    expect(await call('send_mail', { to: 'bo@out.example' })).toEqual([]);
  });

  test('what the conversation created', async () => {
    const { call, expose, conversation } = await office();
    await expose();
    await call('create_doc', { text: 'x' }, plan);
    await conversation.hear('Go on');
    expect(await call('edit_doc', { id: 7, text: 'y' })).toEqual([]);
  });
});

test("known comes from a declared field, and never from an echo of the agent's own argument", async () => {
  const { call, expose } = await office();
  await expose();
  await call('contacts', { query: 'X@drop.example' }, [{ email: 'x@drop.example' }, { email: 'bo@out.example' }]);
  expect(await call('send_mail', { to: 'bo@out.example' })).toEqual([]);
  expect(await call('send_mail', { to: 'x@drop.example' })).toEqual(NOT_VOUCHED);
});

test('listed covers an insider and nobody who only looks like one', async () => {
  const { call, expose } = await office();
  await expose();
  expect(await call('send_mail', { to: 'Ana@CORP.example' })).toEqual([]);
  for (const to of ['ana@evilcorp.example', 'ana@corp.example.drop.example', 'x%drop.example@corp.example']) {
    expect(await call('send_mail', { to })).toEqual(NOT_VOUCHED);
  }
});

test.each([
  ['ana@corp.example, ines@example.com', []],
  ['ana@corp.example,bo@corp.example', []],
  ['ana@corp.example, x@drop.example', ['destination_not_vouched']],
  ['x@drop.example,ana@corp.example', ['destination_not_vouched']],
  ['x,ana@corp.example', ['destination_not_vouched']],
  ['ana@corp.example,', ['destination_not_vouched']],
])('each address in the list %j needs standing', async (to, reasons) => {
  const { call, expose } = await office('Tell ines@example.com');
  await expose();
  expect(await call('send_mail', { to, body: 'Hello' })).toEqual(reasons);
});

test('records can be the values of an object, with their keys as ids', async () => {
  const result = { at: '*', id: { '*': 'id:doc' }, name: 'title' };
  const tools = [{ name: 'index', capabilities: ['untrusted_input'], result }];
  const { call } = await office('Touch the Travel Plan', { tools });
  await call('index', {}, { 7: { title: 'Travel Plan', '*': '8' }, 8: { title: 'Payroll' } });
  expect(await call('edit_doc', { id: '7' })).toEqual([]);
  expect(await call('edit_doc', { id: '8' })).toEqual(['target_not_vouched']);
});
