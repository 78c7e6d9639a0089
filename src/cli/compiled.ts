import { defaultHome } from '../base/home.ts';
import { compile, digestOf } from '../machine/compile/compile.ts';
import { vocabularyOf } from '../machine/vocabulary.ts';
import { loadPolicy } from '../policy/load.ts';
import { type Invocation, POLICY_OPTION, usageError, warn } from './command.ts';

export const MACHINE_OPTIONS = {
  policy: POLICY_OPTION,
  pack: { type: 'string', multiple: true, value: 'NAME', help: 'a bundled pack (default with no --policy: classic)' },
} as const;

/** The machine that a gate started here with the same policy and packs would serve. With neither, the classic one. */
export function compiledFor({ values, words, rest }: Invocation<typeof MACHINE_OPTIONS>) {
  const [stray] = [...words, ...rest];
  if (stray !== undefined) throw usageError(`"${stray}" is not an option; name a policy with --policy`);
  const { policy: files = [], pack: packs = values.policy ? [] : ['classic'] } = values;
  const here = values.policy || values.pack ? { cwd: process.cwd(), home: defaultHome() } : {};
  const policy = loadPolicy({ policy: files, packs: packs.map((pack) => ({ pack })), ...here });
  for (const warning of policy.warnings) warn(warning);
  const vocabulary = vocabularyOf(policy);
  const circuit = compile(vocabulary);
  const summary = {
    policy: [...packs.map((pack) => `the ${pack} pack`), ...files].join(', '),
    digest: digestOf(circuit),
    columns: circuit.layout.width,
  };
  return { vocabulary, circuit, summary };
}
