import { defaultHome } from '../base/home.ts';
import { compile, digestOf } from '../machine/compile.ts';
import { vocabularyOf } from '../machine/vocabulary.ts';
import { loadPolicy } from '../policy/load.ts';
import { type Invocation, POLICY_OPTION, usageError, warn } from './command.ts';

export const MACHINE_POLICY_OPTION = {
  ...POLICY_OPTION,
  help: `${POLICY_OPTION.help} (default: the classic pack)`,
} as const;

/** The machine that a gate started here with the same `--policy` would serve. With no policy, the classic one. */
export function compiledFor({ values, words, rest }: Invocation<{ policy: typeof MACHINE_POLICY_OPTION }>) {
  const [stray] = [...words, ...rest];
  if (stray !== undefined) throw usageError(`"${stray}" is not an option; name a policy with --policy`);
  const policy = values.policy
    ? loadPolicy({ policy: values.policy, cwd: process.cwd(), home: defaultHome() })
    : loadPolicy({ packs: [{ pack: 'classic' }] });
  for (const warning of policy.warnings) warn(warning);
  const vocabulary = vocabularyOf(policy);
  const circuit = compile(vocabulary);
  const summary = {
    policy: values.policy?.join(', ') ?? 'the classic pack',
    digest: digestOf(circuit),
    columns: circuit.layout.width,
  };
  return { vocabulary, circuit, summary };
}
