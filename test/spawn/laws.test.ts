import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { checkSpawn } from '../../src/spawn/check.ts';
import { inScope, narrow } from '../../src/spawn/scope.ts';
import { scratch } from '../support/cli.ts';
import { fuzzing } from '../support/fuzz.ts';

const LEGS = ['private_data', 'untrusted_input', 'external_comm'];
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const runs = (numRuns) => fuzzing(4, numRuns);

const tags = fc.subarray([...LEGS, 'destructive']);
const rows = fc.dictionary(fc.constantFrom(...NAMES), tags, { minKeys: 3 });
const chain = fc.subarray([...NAMES, 'adapter.claude']);
const settings = fc.record({
  mode: fc.constantFrom('enforce', 'enforce', 'warn', 'off'),
  allow_trifecta: fc.boolean(),
  undeclared: fc.constantFrom('hold_out', 'refuse'),
  always: fc.boolean(),
});

const documentOf = (declared, rest = {}) => ({
  tools: Object.entries(declared).map(([name, capabilities]) => ({ name, capabilities })),
  ...rest,
});
const decide = (policy, tools, guarded = false) => checkSpawn(policy, { tools, guarded }).decision;
const holdsAll = (declared, tools) => LEGS.every((leg) => tools.some((name) => declared[name]?.includes(leg)));

test('narrowing never widens', () => {
  const names = (...all) => fc.oneof(fc.constant('all'), fc.subarray(all));
  const scope = fc.record({ servers: names('s', 't'), tools: names('a', 'b', 's.a', 't.b') });
  const seen = new Set();
  const call = fc.tuple(fc.constantFrom('a', 'b', 's.a'), fc.constantFrom('s', 't', undefined));
  fc.assert(
    fc.property(scope, scope, call, (parent, child, [tool, server]) => {
      const allowed = inScope(narrow(parent, child), tool, server);
      seen.add(allowed);
      return !allowed || (inScope(parent, tool, server) && inScope(child, tool, server));
    }),
    runs(2000),
  );
  expect(seen.size).toBe(2);
});

test('an added tool never turns a refusal into a pass', () => {
  const seen = new Set();
  fc.assert(
    fc.property(rows, settings, chain, chain, fc.boolean(), (declared, rule_of_two, tools, more, guarded) => {
      const policy = loadPolicy({ policy: documentOf(declared, { rule_of_two }) });
      const before = decide(policy, tools, guarded);
      seen.add(before);
      return before !== 'refused' || decide(policy, [...more, ...tools], guarded) === 'refused';
    }),
    runs(120),
  );
  expect(seen).toEqual(new Set(['pass', 'guarded', 'warned', 'refused']));
});

test('the check refuses exactly the sets with three legs, and no smaller drop would do', () => {
  const subsets = (names) => names.reduce((all, name) => all.flatMap((set) => [set, [...set, name]]), [[]]);
  fc.assert(
    fc.property(rows, chain, (declared, tools) => {
      const { decision, drop } = checkSpawn(loadPolicy({ policy: documentOf(declared) }), { tools, guarded: false });
      const leavesTwo = (dropped) =>
        !holdsAll(
          declared,
          tools.filter((name) => !dropped.includes(name)),
        );
      expect(decision).toBe(holdsAll(declared, tools) ? 'refused' : 'pass');
      expect(leavesTwo(drop)).toBe(true);
      expect(drop).toHaveLength(
        Math.min(
          ...subsets(tools)
            .filter(leavesTwo)
            .map((set) => set.length),
        ),
      );
    }),
    runs(80),
  );
});

test('no found file, annotation or unrelated setting lifts a refusal', () => {
  const cwd = scratch();
  const other = fc.record({
    on_objection: fc.constantFrom('ask', 'block', 'warn'),
    profile: fc.constantFrom('standard', 'strict'),
    start_exposed: fc.boolean(),
  });
  fc.assert(
    fc.property(rows, chain, rows, settings, other, tags, (declared, tools, foundRows, rule_of_two, rest, hints) => {
      fc.pre(holdsAll(declared, tools));
      writeFileSync(`${cwd}/tidegate.yaml`, JSON.stringify(documentOf(foundRows, { rule_of_two })));
      const policy = loadPolicy({ policy: documentOf(declared, rest), cwd, home: cwd });
      expect(
        decide(
          policy,
          tools.map((name) => ({ name, server: 's', hints })),
        ),
      ).toBe('refused');
    }),
    runs(80),
  );
});
