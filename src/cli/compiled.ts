import { compile, digestOf } from '../machine/compile/compile.ts';
import { vocabularyOf } from '../machine/vocabulary.ts';
import { loadPolicy } from '../policy/load.ts';
import { type Invocation, PACK_OPTION, POLICY_OPTION, usageError } from './command.ts';
import { policyHere } from './policy-here.ts';

export const MACHINE_OPTIONS = {
  policy: POLICY_OPTION,
  pack: { ...PACK_OPTION, help: 'a bundled pack (default with no --policy: classic)' },
} as const;

/** The machine that a gate started here with the same policy and packs would serve. With neither, the classic one. */
export function compiledFor({ values, words: [stray] }: Invocation<typeof MACHINE_OPTIONS>) {
  if (stray !== undefined) throw usageError(`"${stray}" is not an option; name a policy with --policy`);
  const { policy: files = [], pack: packs = values.policy ? [] : ['classic'] } = values;
  const policy = values.policy || values.pack ? policyHere(files, packs) : loadPolicy({ packs: [{ pack: 'classic' }] });
  const vocabulary = vocabularyOf(policy);
  const circuit = compile(vocabulary);
  const summary = {
    policy: [...packs.map((pack) => `the ${pack} pack`), ...files].join(', '),
    digest: digestOf(circuit),
    columns: circuit.layout.width,
  };
  return { vocabulary, circuit, summary };
}
