import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listening, NODE, project } from '../../proxy/support.ts';
import { ROOT, scratch } from '../../support/cli.ts';

const SUITE = process.env.MCP_CONFORMANCE;

/** The outcome of every check of every scenario. */
async function outcomes(url) {
  const folder = scratch();
  await once(spawn(NODE, [SUITE, 'server', '--url', url, '--output-dir', folder], { stdio: 'ignore' }), 'exit');
  const checks = readdirSync(folder).flatMap((run) =>
    JSON.parse(readFileSync(join(folder, run, 'checks.json'), 'utf8')),
  );
  return checks.flatMap(({ id, status }) => (status === 'INFO' ? [] : [`${status} ${id}`])).sort();
}

test.for([
  ['everything', 13],
  ['expected', 40],
])('the %s server scores the same directly and proxied', async ([name, least], context) => {
  context.skip(!SUITE, 'needs the conformance suite: run .ci/suites/conformance.sh');
  const { url } = await listening([join(ROOT, 'test/heavy/conformance/server.mjs'), name]);
  // The suite calls tools that the everything server lacks, so the whole server is declared.
  const place = project({ policy: `servers: [{name: ${name}, capabilities: []}]` });
  const proxy = await place.serve(['--policy', 'policy.yaml', '--name', name, '--url', url]);
  const direct = await outcomes(url);
  expect(await outcomes(proxy.url)).toEqual(direct);
  const passed = direct.filter((outcome) => outcome.startsWith('SUCCESS')).length;
  console.log(`${name}: ${passed} of ${direct.length} checks pass`);
  expect(passed).toBeGreaterThanOrEqual(least);
});
