import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderWalk } from '../../src/cli/walk.ts';
import { createGate } from '../../src/exports/index.ts';
import { createMachine, inspectMachine } from '../../src/exports/machine.ts';
import { HEADS } from '../../src/machine/heads.ts';
import { scratch, tidegate } from '../support/cli.ts';
import { bundleOf, CLASSIC, capabilityFor, request } from './bundles.ts';

const machine = inspectMachine({ packs: ['classic'] });
const asked = request({ object: 'gmail', right: 'send' });
const bundle = bundleOf(asked, [capabilityFor({ ...asked, object: 'slack' }), capabilityFor(asked)]);

describe('inspection', () => {
  test("a head's Wq and Wk, multiplied out by hand, give the walk's scores", () => {
    const { tokens, heads } = machine.walk(bundle);
    const times = (row, matrix) =>
      matrix[0].map((_, to) => row.reduce((sum, x, from) => sum + x * matrix[from][to], 0));
    expect(machine.heads.slice(0, 14)).toEqual(HEADS);
    for (const { name, key, scores } of heads.filter(({ key }) => key !== null)) {
      const { wq, wk, query } = machine.head(name);
      const k = times(tokens[key].values, wk);
      const score = ({ values }) => times(values, wq).reduce((sum, q, at) => sum + q * k[at], 0);
      expect(scores, name).toEqual(tokens.map((token) => (token.type === query ? score(token) : null)));
    }
  });

  test('the walk is plain JSON from the token matrix to the logits', () => {
    const walk = machine.walk(bundle);
    expect(JSON.parse(JSON.stringify(walk))).toEqual(walk);
    expect(walk.tokens.map(({ label, values }) => `${label} ${values.length}`)).toEqual([
      'output 48',
      'policy 48',
      'request 48',
      'capability 1 48',
      'capability 2 48',
    ]);
    expect(walk.heads[1]).toMatchObject({ name: 'object', key: 2, mask: [0, 0, 0, 0, 1] });
    expect(walk.tokenGates.find(({ slot }) => slot === 'authority').values).toEqual([0, 0, 0, 0, 1]);
    expect(walk.logits).toEqual({ allow: 1, escalate: 2, deny: 0 });
    expect(walk.ruling).toEqual(createMachine({ packs: ['classic'] }).decide(bundle));
  });

  test('the gates are listed with their formulas and weights', () => {
    expect(machine.gates.find(({ slot }) => slot === 'denied')).toEqual({
      slot: 'denied',
      kind: 'or',
      stage: 'output',
      formula: 'not authority or blocked',
      weights: { authority: 1, blocked: -1 },
      bias: 0,
      scale: -1,
      offset: 1,
    });
  });

  test('the library, the command and a gate have the same machine for the same policy', async () => {
    const cwd = scratch({ 'own.yaml': 'tools: [{name: pay, capabilities: [external_comm]}]' });
    const options = { policy: join(cwd, 'own.yaml'), packs: ['coding'] };
    const gate = await createGate(options);
    const { stdout } = tidegate(['export', '--policy', 'own.yaml', '--pack', 'coding', '--json'], { cwd });
    expect(inspectMachine(options).digest).toBe(gate.machine.digest);
    expect(JSON.parse(stdout).digest).toBe(gate.machine.digest);
    expect(gate.machine.digest).not.toBe(machine.digest);
    await gate.close();
  });

  test('a misplaced option is refused', () => {
    expect(() => inspectMachine('own.yaml')).toThrow('there is no option "own.yaml"');
    expect(() => createMachine({ pack: 'classic' })).toThrow('there is no option "pack"');
  });

  test('an unknown head is refused with the known ones', () => {
    expect(() => machine.head('subjcet')).toThrow(/no head "subjcet"; the heads are subject, object/);
  });

  test('the text of a walk shows each step, and spells out control characters', () => {
    const text = renderWalk(CLASSIC, { ...bundle, request: { ...asked, objections: ['odd\u001b[2J'] } });
    expect(text).toMatch(/object +capability -> request +q\.k 0 1 +>= 1 +same_object 0 1/);
    expect(text).toMatch(/capability 2 +matches authority/);
    expect(text).toMatch(/escalate +2 +<- wins +confirmation_required, odd\\u\{1b\}/);
  });
});

// The heavy suite runs the model in ONNX Runtime.
describe('tidegate export', () => {
  test("writes the library's model, and replaces a file only when told to", () => {
    const cwd = scratch({ 'tidegate.onnx': 'mine' });
    const refused = tidegate(['export'], { cwd });
    expect(refused.status).toBe(2);
    expect(refused.stderr).toContain('--force');
    expect(readFileSync(join(cwd, 'tidegate.onnx'), 'utf8')).toBe('mine');

    const { stdout } = tidegate(['export', '--force', '--json'], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ file: 'tidegate.onnx', digest: machine.digest, columns: 48 });
    expect(readFileSync(join(cwd, 'tidegate.onnx')).equals(machine.toOnnx())).toBe(true);
  });
});
