import { describe, expect, test } from 'vitest';
import { MemoryStore } from '../../src/store/memory.ts';
import { openStore } from '../../src/store/open.ts';
import { scratch } from '../support/cli.ts';
import { storeContract } from './contract.ts';
import { journalIn } from './support.ts';

describe('memory', () => storeContract(() => new MemoryStore()));

describe('SQLite', () => storeContract(async () => (await journalIn()).store));

test.each(['mysql://me:hunter2@db/gate', 'postgres://me:hunter2#@db/gate', 'hunter2'])(
  'the store %s is refused without being quoted',
  async (url) => {
    const error = await openStore({ home: scratch(), url }).catch((cause) => cause);
    expect(error.code).toBe('invalid_store');
    expect(error.message).not.toContain('hunter2');
  },
);

test('a connection sees each change by another, however lately it read the row', async () => {
  const home = scratch();
  const [one, other] = [await openStore({ home }), await openStore({ home })];
  const look = (store) => store.transact((tx) => [tx.get('space', 'key'), tx.lastEntry()?.seq]);
  for (const [at, value] of ['a', 'b'.repeat(10_000), undefined, 'c'].entries()) {
    await look(one);
    await look(other);
    await (at % 2 ? one : other).transact((tx) => {
      tx.append({ seq: at + 1, body: '', signature: '' });
      return value === undefined ? tx.delete('space', 'key') : tx.put('space', 'key', value);
    });
    expect([await look(one), await look(other)]).toEqual([
      [value, at + 1],
      [value, at + 1],
    ]);
  }
  await Promise.all([one.close(), other.close()]);
});
