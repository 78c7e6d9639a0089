import { visible } from '../../base/text.ts';
import { type Finding, prove } from '../../machine/proof/prove.ts';
import { startZ3 } from '../../machine/proof/solver.ts';
import { defineCommand, JSON_OPTION, print } from '../command.ts';
import { compiledFor, MACHINE_OPTIONS } from '../compiled.ts';

function report({ status, kind, name, counterExample }: Finding): void {
  print(`  ${status.padEnd(9)}  ${kind === 'law' ? 'law' : 'equals the rules'}: ${name}`);
  if (!counterExample) return;
  const { broken, bundle, complete, matrices, reference } = counterExample;
  const lines = [
    `false for: ${broken.join(', ')}`,
    `counter-example${complete ? '' : ', with further tokens beside it'}: ${JSON.stringify(bundle)}`,
    `the matrices give:   ${matrices.verdict} ${matrices.reasons.join(', ')}`,
    `the reference gives: ${reference.verdict} ${reference.reasons.join(', ')}`,
  ];
  for (const line of lines) print(`    ${visible(line)}`);
}

export default defineCommand({
  summary: 'Prove with Z3 that the compiled matrices equal the rules, on every input',
  usage: ['prove [--policy PATH] [--pack NAME] [--json]'],
  options: { ...MACHINE_OPTIONS, json: JSON_OPTION },
  async run(invocation) {
    const { json } = invocation.values;
    const { vocabulary, circuit, summary } = compiledFor(invocation);
    const z3 = await startZ3();
    if (!json) print(`Machine ${summary.digest} for ${visible(summary.policy)}, ${summary.columns} columns`);

    const claims: Finding[] = [];
    try {
      for await (const finding of prove(z3, vocabulary, circuit)) {
        claims.push(finding);
        if (!json) report(finding);
      }
    } finally {
      await z3.close();
    }

    const open = claims.filter(({ status }) => status !== 'proved').length;
    if (json) print(JSON.stringify({ proved: open === 0, ...summary, claims }, null, 2));
    else if (open > 0) print(`Not proved: ${open} of ${claims.length} claims.`);
    else print(`All ${claims.length} claims hold, for any number of capabilities and confirmations.`);
    return open === 0 ? 0 : 1;
  },
});
