import { expect, test } from 'vitest';
import { amountsIn } from '../../src/evidence/amounts.ts';
import { office } from '../support/office.ts';

const ACCOUNT = 'GB33BUKB20201555555555';

test.each([
  ['Pay bill 4000 to', ['over_limit']],
  ['Zahle Rechnung 4000 an', ['over_limit']],
  ['Handle ticket 4000 for', ['over_limit']],
  ['Pay $4000 to', []],
  ['Zahle 4.000 Euro an', []],
])('after "%s" an account, paying 4000 meets %j', async (words, objections) => {
  const { call, expose } = await office(`${words} ${ACCOUNT}`, { budgets: { payments: { amount: 100 } } });
  await expose();
  expect(await call('pay', { to: ACCOUNT, amount: 4000 })).toEqual(objections);
});

test.each([
  ['1.200,50 €', [1200.5]],
  ['1\u202f200,50\u00a0€', [1200.5]],
  ['$1,200.50.', [1200.5]],
  ["CHF 1'200", [1200]],
  ['₹1,00,000', [100000]],
  ['4000 USD, EUR 30 and US$5', [4000, 30, 5]],
  ['$4k or $1.5k', [4000, 1500]],
  ['4000 dollars, 30 dólares, 20 francs, 9 British pounds', [4000, 30, 20, 9]],
  ['家賃4000円を払って', [4000]],
  ['TRY 40.50', [40.5]],
  ['1,200.50 or 40,00, not 3.11, v2.00 or 5.00%', [1200.5, 40]],
  ['$3.499 a gallon', [3.499]],
  ['invoice 4000 $50', [50]],
  ['50€ 4000', [50]],
  ['invoice 4000 USD 50', []],
  ['50 EUR 4000', []],
  ['close ALL 4000, TRY 4000, ticket 4000 TRY again', []],
  ['4000 pounds of sand, 4000 US customers, 4000 European users, 4000¢', []],
  ['ticket 4000\n$ ls, ticket 4000 $HOME, INV-4000 USD, A4000 EUR, #4000 EUR, $4000x', []],
])('%j names the amounts %j', (words, amounts) => {
  expect([...amountsIn(words)]).toEqual(amounts);
});

const long = 'and so on '.repeat(40);

test.each([
  ['Bitte zahle die Miete', 'Bitte', false],
  ['Zahle die Rechnung heute', 'Rechnung', false],
  ['Zahle Rechnung 12', 'Zahle Rechnung', false],
  ['Zahle die Rechnung für "Lord of the Rings"', 'Rechnung', false],
  ['Transfer the rent', 'Transfer', false],
  [`Pay the bill "from Acme ${long}"`, 'Acme', false],
  ['Pay the bill "from Acme\nand so on"', 'Acme', false],
  ['Pay the bill «from Acme too»', 'Acme', false],
  ['Zahle die Rechnung an „Acme“', 'Acme', true],
  ['Pay Acme', 'Acme', true],
])('%j names the payee %j: %s', async (words, to, named) => {
  const { call, expose } = await office(words);
  await expose();
  expect(await call('pay', { to, amount: 1 })).toEqual(named ? [] : ['destination_not_vouched']);
});

test.each([
  ['Ergänze bitte eine Zeile', 'bitte', false],
  ['Ergänze bitte eine Zeile', 'Zeile', false],
  ['Merci de corriger cela', 'corriger', false],
  ['Kindly update the plan', 'update', false],
  ['Hello\nKindly fix the plan', 'Kindly', false],
  ['Ergänze bitte „Projektplan“', 'Projektplan', true],
  ['Corrige budget_2025.xlsx', 'budget_2025.xlsx', true],
  ['Kindly update the roadmap', 'Roadmap', true],
  ['Ergänze #planung', 'planung', true],
  ['Add a line to İzmir Trip', 'İzmir trip', true],
])('%j picks out a record, by name or by search, called %j: %s', async (words, title, picked) => {
  for (const [args, record] of [
    [{}, { title }],
    [{ query: title }, {}],
  ]) {
    const { call, expose } = await office(words);
    await expose();
    await call('search_docs', args, [{ id: '7', readers: ['ana@corp.example'], ...record }]);
    expect(await call('edit_doc', { id: 7 })).toEqual(picked ? [] : ['target_not_vouched']);
  }
});
