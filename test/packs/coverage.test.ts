import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { packNames } from '../../src/policy/packs.ts';
import { ROOT, scratch, sharedData } from '../support/cli.ts';
import { connect, expectCovered } from './support.ts';

test.each(packNames())('the pack %s loads with no warning', (pack) => {
  const policy = loadPolicy({ packs: [{ pack }] });
  expect(policy.tools.length).toBeGreaterThan(loadPolicy().tools.length);
  expect(policy.warnings).toEqual([]);
});

describe('a pack covers every tool and argument', () => {
  test.for([
    ['github', 'github'],
    ['github', 'github-reference'],
    ['notion', 'notion'],
    ['playwright', 'playwright'],
    ['playwright-signed-in', 'playwright'],
    ['postgres', 'postgres-reference'],
    ['slack', 'slack-reference'],
    ['supabase', 'supabase'],
  ])('%s, of the catalogue %s', ([pack, catalogue], context) => {
    expectCovered(pack, JSON.parse(readFileSync(sharedData(context, `catalogs/${catalogue}.json`), 'utf8')).tools);
  });

  test.each(['filesystem', 'memory'])('%s, of the running server', async (pack) => {
    const script = join(ROOT, `node_modules/@modelcontextprotocol/server-${pack}/dist/index.js`);
    const client = await connect(process.execPath, [script, scratch()]);
    expectCovered(pack, (await client.listTools()).tools);
  });
});
