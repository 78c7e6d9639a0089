import { describe, expect, test } from 'vitest';
import { scratch, tidegate } from '../support/cli.ts';

// The heavy suite tries mutants of every head and gate.
describe('tidegate prove', () => {
  test('proves the classic pack when given no policy', () => {
    const { status, stdout } = tidegate(['prove', '--json']);
    const report = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(report).toMatchObject({ proved: true, columns: 48 });
    expect(report.claims.map(({ status, name }) => `${status}: ${name}`)).toEqual([
      "proved: one capability's circuit",
      "proved: one confirmation's circuit",
      'proved: the pooling step',
      'proved: the verdict',
      'proved: the reasons',
      'proved: the trace',
      'proved: no capability means deny',
      'proved: evidence from two capabilities never combines',
      'proved: an added capability never takes an allow away',
      'proved: untrusted provenance never drives a side effect unconfirmed',
      'proved: deny beats escalate',
      'proved: exactly one logit wins',
    ]);
  });

  test.each([
    [['--policy', 'broken.yaml'], 'broken.yaml'],
    [['broken.yaml'], 'name a policy with --policy'],
  ])('%j is bad input, and never a proof of something else', (args, message) => {
    const { status, stdout, stderr } = tidegate(['prove', ...args], { cwd: scratch({ 'broken.yaml': 'tols: []' }) });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
  });
});
