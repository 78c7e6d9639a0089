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
