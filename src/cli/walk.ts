import { visible } from '../base/text.ts';
import type { Bundle } from '../machine/bundle.ts';
import { compile } from '../machine/compile/compile.ts';
import { vocabularyOf } from '../machine/vocabulary.ts';
import { type Walk, type WalkedHead, walk } from '../machine/walk.ts';
import type { Policy } from '../policy/policy.ts';
import { columns } from './command.ts';

const section = (title: string, rows: readonly (readonly string[])[]): string =>
  `${title}\n${columns(rows.length > 0 ? rows : [['none']], '  ')}`;

function headRow({ tokens }: Walk, { name, query, key, threshold, scores, mask, slot }: WalkedHead): string[] {
  if (key === null) return [name, 'nothing to attend to'];
  const asking = tokens.flatMap((_, index) => (scores[index] === null ? [] : [index]));
  if (asking.length === 0) return [name, `no ${query} token`];
  const each = (values: readonly (number | null)[]): string => asking.map((index) => values[index]).join(' ');
  return [name, `${query} -> ${tokens[key]?.label}`, `q.k ${each(scores)}`, `>= ${threshold}`, `${slot} ${each(mask)}`];
}

/** One decision from tokens to logits, as text for a terminal. */
export function renderWalk(policy: Policy, bundle: Bundle): string {
  const steps = walk(compile(vocabularyOf(policy)), bundle);
  const { tokens, tokenGates, pooled, outputGates, logits, ruling } = steps;

  const tokenRows = tokens.map(({ label, set }) => [label, visible(set.slice(1).join(' '))]);
  const capabilityRows = tokens.flatMap(({ type, label }, index) => {
    const fired = tokenGates.filter(({ values }) => values[index]).map(({ slot }) => slot);
    return type === 'capability' ? [[label, fired.join(' ') || 'none']] : [];
  });
  const pooledAt = (wanted: number): string[] => [
    String(wanted),
    pooled.flatMap(({ slot, value }) => (value === wanted ? [slot] : [])).join(' '),
  ];
  const firedRows = outputGates.filter(({ value }) => value).map(({ slot, formula }) => [slot, `= ${formula}`]);
  const logitRows = Object.entries(logits).map(([verdict, logit]) => [
    verdict,
    String(logit),
    verdict === ruling.verdict ? visible(`<- wins  ${ruling.reasons.join(', ')}`) : '',
  ]);

  return [
    section(`Tokens (${tokens.length} x ${steps.columns.length}), with the columns that are set`, tokenRows),
    section(
      'Attention, with one figure for each token that asks',
      steps.heads.map((head) => headRow(steps, head)),
    ),
    section('Gates that fire on each capability', capabilityRows),
    section('Max-pool into the output token', [pooledAt(1), pooledAt(0)]),
    section('Gates that fire on the output token', firedRows),
    section('Logits', logitRows),
  ].join('\n\n');
}
