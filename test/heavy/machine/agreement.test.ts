import { test } from 'vitest';
import { expectAgreement } from '../../machine/agreement.ts';
import { CLASSIC, widePolicy } from '../../machine/bundles.ts';

test('the evaluators agree on 100,000 classic bundles', () => expectAgreement(CLASSIC, 100_000, 3));

test('the evaluators agree on 10,000 bundles over 500 tools', () => expectAgreement(widePolicy(500), 10_000, 4));
