import { expect, test } from 'vitest';
import { serve } from './support.ts';

test('a repeated key is refused at any depth, and one that is only quoted or in another object is not', async () => {
  const { host } = await serve();
  const { path } = await host.open();
  const admit = (args) => host.raw('POST', `${path}/admit`, `{"call":{"tool":"clock","args":${args}}}`);
  for (const args of ['{"to":"a","t\\u006f":"b"}', '{"list":[{"to":1,"to":2}]}']) {
    const { status, body } = await admit(args);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining('"to" is given twice')]);
  }
  const honest = '{"to":{"to":12345678901234567890},"text":"{\\"to\\":1,\\"to\\":2}"}';
  expect((await admit(honest)).body.verdict).toBe('allow');
});
