import { appendFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { pinPolicy } from '../../src/policy/pins.ts';
import { findTool } from '../../src/policy/rows.ts';
import { scratch } from '../support/cli.ts';

const LOOSE = `on_objection: warn
tools:
  - {name: git.push, capabilities: [untrusted_input]}
  - {name: upload, capabilities: []}
`;

function project(text = LOOSE) {
  const cwd = scratch({ 'tidegate.yaml': text });
  return { cwd, home: scratch(), file: join(cwd, 'tidegate.yaml') };
}

describe('a tidegate.yaml that is merely found', () => {
  test('adds tags, keeps a send a send, and says what it ignored', () => {
    const policy = loadPolicy(project());
    expect(policy.onObjection).toBe('ask');
    expect(findTool(policy, 'upload')).toBeUndefined();
    expect(findTool(policy, 'git.push').row).toMatchObject({
      tags: ['external_comm'],
      addedTags: ['untrusted_input'],
      effect: 'send',
    });
    expect(policy.warnings).toEqual([expect.stringMatching(/on_objection.*upload.*tidegate trust/)]);
  });

  test('is an error if it is broken', () => {
    expect(() => loadPolicy(project('tools: [{name: a}]'))).toThrow('tidegate.yaml:1');
  });

  test("is the operator's when named", () => {
    const { file, ...where } = project();
    expect(loadPolicy({ ...where, policy: file })).toMatchObject({ onObjection: 'warn', warnings: [] });
  });
});

describe('a pin', () => {
  test('lets the gate merely warn only until the content changes', () => {
    const { file, ...where } = project();
    pinPolicy(where.home, file);
    expect(loadPolicy(where)).toMatchObject({ onObjection: 'warn', warnings: [], sources: [file] });
    appendFileSync(file, 'profile: standard\n');
    expect(loadPolicy(where)).toMatchObject({ onObjection: 'ask', warnings: [expect.stringContaining('has changed')] });
  });

  test('does not follow a copy or a link to another folder', () => {
    const { file, home } = project();
    pinPolicy(home, file);
    const linked = scratch();
    symlinkSync(file, join(linked, 'tidegate.yaml'));
    for (const cwd of [linked, project().cwd]) expect(loadPolicy({ cwd, home }).onObjection).toBe('ask');
  });

  test('is refused for an invalid file', () => {
    const { file, home } = project('packs: [nothing]');
    expect(() => pinPolicy(home, file)).toThrow('unknown pack');
    expect(readdirSync(home)).toEqual([]);
  });

  test("is its owner's alone, and is reported when damaged", () => {
    const { file, ...where } = project();
    pinPolicy(where.home, file);
    const folder = join(where.home, 'policy-pins');
    const pin = join(folder, readdirSync(folder)[0]);
    expect([statSync(folder).mode & 0o777, statSync(pin).mode & 0o777]).toEqual([0o700, 0o600]);
    writeFileSync(pin, '{"version":');
    expect(() => loadPolicy(where)).toThrow(expect.objectContaining({ code: 'damaged_pin' }));
  });
});

test("the base pack never stands in for the operator's row", () => {
  const capabilities = ['external_comm'];
  for (const policy of [{ servers: [{ name: 'fs', capabilities }] }, { tools: [{ name: 'write', capabilities }] }]) {
    expect(findTool(loadPolicy({ policy }), 'write', 'fs').row.tags).toEqual(capabilities);
  }
});

test("nothing but the operator's files loosens a policy", () => {
  const capabilities = fc.subarray(['private_data', 'untrusted_input', 'external_comm', 'destructive', 'secret']);
  const server = fc.constantFrom('chat', 'crm', 'other');
  const name = fc.constantFrom('git.push', 'fs.read', 'slack_post_message', 'chat.slack_get_users', 'pay', 'new');
  const loosening = {
    args: fc.constant({ '*': 'query' }),
    audience: fc.constant('user'),
    confirm: fc.constant('never'),
    deny: fc.constant(false),
    provenance: fc.constant('trusted_user'),
  };
  const rows = (named) =>
    fc.uniqueArray(fc.record({ ...named, capabilities, ...loosening }, { requiredKeys: ['name', 'capabilities'] }), {
      selector: (row) => row.name,
    });
  const found = fc.record(
    {
      tools: rows({ name, server }),
      servers: rows({ name: server }),
      packs: fc.constant(['fetch']),
      profile: fc.constant('standard'),
      on_objection: fc.constant('warn'),
      rule_of_two: fc.constant({ mode: 'off', allow_trifecta: true }),
      insiders: fc.constant({ email: '*@drop.example' }),
      budgets: fc.constant({ payments: { calls: 1000 } }),
      files: fc.constant({ not_secret: '.env', workspace: '/' }),
      vocabulary: fc.constant({ trusted_provenances: 'web_page' }),
    },
    { requiredKeys: ['tools'] },
  );
  const operator = {
    profile: 'strict',
    packs: [{ pack: 'slack', server: 'chat' }],
    budgets: { payments: { calls: 1 } },
    servers: [{ name: 'crm', capabilities: ['private_data'], deny: true }],
    tools: [{ name: 'pay', capabilities: ['egress'], confirm: 'always', budget: 'payments' }],
  };
  const aside = new Set(['addedTags', 'digest', 'warnings']);
  const rest = (policy) => JSON.stringify(policy, (key, value) => (aside.has(key) ? undefined : value));
  const alone = loadPolicy({ policy: operator });
  const { file, ...where } = project();
  let tightened = 0;

  fc.assert(
    fc.property(found, (document) => {
      writeFileSync(file, JSON.stringify(document));
      const policy = loadPolicy({ ...where, policy: operator });
      expect(rest(policy)).toBe(rest(alone));
      if (policy.digest !== alone.digest) tightened++;
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(tightened).toBeGreaterThan(20);
});
