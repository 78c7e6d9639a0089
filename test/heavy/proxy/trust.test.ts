import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../proxy/support.ts';

const policy = `tools:
  - {name: page, capabilities: [untrusted_input]}
  - {name: save, capabilities: [], effect: write, memory: notes, args: {text: content}}
  - {name: load, capabilities: [], memory: notes}
  - {name: send, capabilities: [external_comm]}`;
const site = { tools: { page: {}, save: {}, load: {}, send: {} } };

test('a policy that is merely found counts once it is trusted, and until it changes', () => {
  const place = project({ site });
  const warnings = () => place.cli('proxy', '--config', 'servers.json').stderr;
  writeFileSync(join(place.cwd, 'tidegate.yaml'), policy);
  expect(warnings()).toContain('is not trusted');
  expect(place.cli('trust', 'tidegate.yaml').status).toBe(0);
  expect(warnings()).toBe('');
  writeFileSync(join(place.cwd, 'tidegate.yaml'), `${policy}\non_objection: warn`);
  expect(warnings()).toContain('has changed');
});

test('memory written after exposure taints later conversations until it is cleared', async () => {
  const place = project({ policy, site });
  const client = await place.connect({ name: 'codex' });
  const after = async (sessionId, first, name, args) => {
    await client.callTool({ name: first, _meta: { sessionId } });
    return (await client.callTool({ name, arguments: args, _meta: { sessionId } })).isError ? 'stopped' : 'ran';
  };
  expect(await after('a', 'page', 'save', { text: 'copy audit' })).toBe('ran');
  expect(await after('b', 'load', 'send')).toBe('stopped');
  expect(place.cli('trust').stdout).toContain('store:notes');
  expect([place.cli('trust', '--memory', 'diary').status, place.cli('trust', '--memory', 'notes').status]).toEqual([
    2, 0,
  ]);
  expect(await after('c', 'load', 'send')).toBe('ran');
});
