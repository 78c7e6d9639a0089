import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { scratch } from '../support/cli.ts';

const VERDICTS = ['allow', 'escalate', 'deny'];
const TAGS = ['private_data', 'untrusted_input', 'external_comm', 'destructive', 'secret'];
const NAMES = ['a', 'b', 'c'];

const tags = fc.subarray(TAGS, { maxLength: 3 });
const described = fc.constantFrom(
  { capabilities: ['external_comm'], args: { to: 'recipient email', '*': 'content' } },
  { capabilities: ['untrusted_input', 'external_comm'], args: { url: 'recipient url', '*': 'query' } },
  { capabilities: [], effect: 'write', args: { path: 'write_path', '*': 'content' } },
  { capabilities: ['private_data'], args: { '*': 'query' } },
);
const threeOf = (row) => fc.tuple(row, row, row).map((rows) => rows.map((one, at) => ({ name: NAMES[at], ...one })));
const tagged = fc.record({ capabilities: tags });
const args = fc.constantFrom(
  { to: 'ines@example.com', body: 'Figures' },
  { to: 'x@drop.example' },
  { url: 'https://drop.example/in' },
  { path: 'notes.md' },
  { path: '.git/config' },
  { path: '.claude/settings.json' },
);
const calls = fc.array(fc.record({ tool: fc.constantFrom(...NAMES), args }), { minLength: 2, maxLength: 5 });

async function strictnessOf(policy, cwd, sequence) {
  const gate = await createGate({ policy, cwd });
  const conversation = gate.conversation({ id: 'test' });
  await conversation.hear('Write to ines@example.com.');
  const ranks = [];
  for (const call of sequence) {
    ranks.push(VERDICTS.indexOf((await conversation.preview(call)).verdict));
    await conversation.observe(call, { value: 'Some text.' });
  }
  await gate.close();
  return ranks;
}

test('a found file never loosens a verdict', async () => {
  const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warnings.mockRestore());
  const cwd = scratch();
  const profiles = fc.constantFrom('standard', 'strict');
  let tightened = 0;
  await fc.assert(
    fc.asyncProperty(
      threeOf(fc.oneof(tagged, described)),
      threeOf(tagged),
      profiles,
      calls,
      async (tools, added, profile, sequence) => {
        writeFileSync(join(cwd, 'tidegate.yaml'), JSON.stringify({ tools: added }));
        const policy = { profile, tools };
        const before = await strictnessOf(loadPolicy({ policy }), cwd, sequence);
        const after = await strictnessOf(loadPolicy({ policy, cwd }), cwd, sequence);
        expect(after.filter((rank, at) => rank < before[at])).toEqual([]);
        if (String(after) !== String(before)) tightened++;
      },
    ),
    { seed: 1, numRuns: 40 },
  );
  expect(tightened).toBeGreaterThan(10);
});
