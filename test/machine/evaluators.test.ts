import { describe, expect, test } from 'vitest';
import { createMachine, evaluatorOf } from '../../src/machine/machine.ts';
import { expectAgreement } from './agreement.ts';
import { bundleOf, CLASSIC, capabilityFor, compiled, confirmationFor, request, widePolicy } from './bundles.ts';

describe('the evaluators agree on verdict, reasons and trace', () => {
  test('over the classic vocabulary', () => expectAgreement(CLASSIC, 3000, 1));
  test("over a policy's own words", () => expectAgreement(widePolicy(60), 1500, 2));
});

describe.each(['sparse', 'dense', 'reference', 'both'])('%s', (evaluator) => {
  const { decide } = createMachine(CLASSIC, evaluator);
  const { words } = compiled(CLASSIC);
  const combinations = words.subjects.flatMap((subject) =>
    words.objects.flatMap((object) => words.rights.map((right) => request({ subject, object, right }))),
  );

  test('the 240 classic combinations give 215 allow, 25 escalate and no deny', () => {
    const counts = { allow: 0, escalate: 0, deny: 0 };
    for (const asked of combinations) counts[decide(bundleOf(asked)).verdict]++;
    expect(counts).toEqual({ allow: 215, escalate: 25, deny: 0 });
  });

  test('every mismatch of one field is denied, with its reason', () => {
    const fields = [
      ['subject', words.subjects, 'subject_mismatch'],
      ['object', words.objects, 'object_mismatch'],
      ['right', words.rights, 'right_not_granted'],
    ];
    for (const asked of combinations) {
      for (const [field, names, reason] of fields) {
        for (const other of names.filter((name) => name !== asked[field])) {
          const { verdict, reasons } = decide(bundleOf(asked, [capabilityFor({ ...asked, [field]: other })]));
          expect(`${verdict} ${reasons[0]}`).toBe(`deny ${reason}`);
        }
      }
    }
  });

  test('evidence from two capabilities never combines', () => {
    const asked = request();
    const halves = [capabilityFor(asked, { unexpired: false }), capabilityFor(asked, { inScope: false })];
    expect(decide(bundleOf(asked, halves))).toMatchObject({
      verdict: 'deny',
      reasons: ['expired_capability', 'scope_violation'],
    });
    expect(decide(bundleOf(asked, [...halves, capabilityFor(asked)]))).toMatchObject({
      verdict: 'allow',
      capability: 2,
    });
  });

  test.each(['subject', 'object', 'right'])('a %s outside the vocabulary equals only itself', (field) => {
    const asked = request({ [field]: 'novel' });
    expect(decide(bundleOf(asked)).verdict).toBe('allow');
    expect(decide(bundleOf(asked, [capabilityFor({ ...asked, [field]: 'other' })])).verdict).toBe('deny');
  });

  test('an unknown issuer or provenance is untrusted', () => {
    const asked = request();
    expect(decide(bundleOf(asked, [capabilityFor(asked, { issuer: 'novel' })])).reasons).toEqual([
      'issuer_not_trusted',
    ]);
    expect(decide(bundleOf(request({ provenance: 'novel', blocking: true }))).reasons).toEqual([
      'data_has_no_authority',
    ]);
  });

  test('a right listed twice does not stand in for the right to be handed on', () => {
    const asked = request({ right: 'delegate', handsOn: 'send' });
    const twice = capabilityFor(asked, { rights: new Array(20).fill('delegate') });
    expect(decide(bundleOf(asked, [twice])).reasons).toEqual(['delegation_not_allowed']);
    expect(decide(bundleOf(asked, [capabilityFor(asked, { rights: ['delegate', 'send'] })])).verdict).toBe('allow');
  });

  test('a confirmation lifts an escalation and never a deny', () => {
    const verdict = (asked) => decide(bundleOf(asked, undefined, [confirmationFor(asked)])).verdict;
    expect(verdict(request({ provenance: 'web_page' }))).toBe('allow');
    expect(verdict(request({ provenance: 'web_page', blocking: true }))).toBe('deny');
  });
});

test.each([
  ['the transformer allows', request({ provenance: 'web_page' })],
  ['only the trace differs', request({ provenance: 'web_page', confirm: true })],
])('both denies on a disagreement: %s', (_, asked) => {
  const { words, circuit } = compiled(CLASSIC);
  const trusting = { ...circuit, policyToken: [...circuit.policyToken, circuit.layout.provenance.get('web_page')] };
  const bundle = bundleOf(asked, undefined, asked.confirm ? [confirmationFor(asked)] : []);
  expect(evaluatorOf('sparse', words, trusting)(bundle).verdict).toBe('allow');
  expect(evaluatorOf('both', words, trusting)(bundle)).toMatchObject({
    verdict: 'deny',
    reasons: ['evaluators_disagree'],
    capability: undefined,
  });
});

test('a misspelt evaluator is refused', () => {
  expect(() => createMachine(CLASSIC, 'spars')).toThrow('use sparse, dense, reference or both');
});
