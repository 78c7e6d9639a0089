import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { findTool } from '../../src/policy/rows.ts';

test('the smallest policy is a list of tags', () => {
  const policy = loadPolicy({
    policy: { tools: [{ name: 'tickets.fetch', capabilities: ['untrusted_input', 'egress'] }] },
  });
  expect(findTool(policy, 'tickets.fetch')?.row).toMatchObject({ effect: 'fetch', detail: 'tags' });
});
