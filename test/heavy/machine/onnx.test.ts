import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inspectMachine } from '../../../src/machine/inspect.ts';
import { createMachine } from '../../../src/machine/machine.ts';
import { toOnnx } from '../../../src/machine/onnx/model.ts';
import { CLASSIC, compiled, seededBundles, widePolicy } from '../../machine/bundles.ts';

// .ci/suites/machine.sh installs the runtime, which is too large to be a dependency.
const folder = process.env.ONNX_RUNTIME_FOLDER;

test.for([
  ['the classic pack', CLASSIC],
  ['100 tools', widePolicy(100)],
])('ONNX Runtime gives the verdict, trace and reasons of the reference for %s', async ([, policy], context) => {
  context.skip(!folder, 'needs ONNX Runtime: run .ci/suites/machine.sh');
  const { InferenceSession, Tensor } = createRequire(join(folder, 'package.json'))('onnxruntime-node');
  const tensor = (rows) => new Tensor('float32', rows.flat(), [rows.length, rows[0].length]);
  const { words, circuit } = compiled(policy);
  const machine = inspectMachine(policy);
  const reference = createMachine(policy, 'reference');
  const session = await InferenceSession.create(machine.toOnnx(), { intraOpNumThreads: 1 });

  for (const bundle of seededBundles(words, 2000, 5)) {
    const { tokens, spare } = machine.encode(bundle);
    const { logits, trace, reasons } = await session.run({ tokens: tensor(tokens), spare: tensor(spare) });
    const codes = circuit.reasons
      .filter((_, at) => reasons.data[at] === 1)
      .flatMap(({ code }) => (code === 'objections' ? [...new Set(bundle.request.objections)] : code));
    const expected = reference.decide(bundle);
    expect(['allow', 'escalate', 'deny'][logits.data.indexOf(Math.max(...logits.data))]).toBe(expected.verdict);
    expect([...trace.data]).toEqual(expected.trace.map(({ passed }) => Number(passed)));
    expect(codes).toEqual(expected.reasons);
  }
});

test('a vocabulary whose dense matrices would be too large is refused', () => {
  expect(() => toOnnx(compiled(widePolicy(4200)).circuit)).toThrow('256 MB');
});
