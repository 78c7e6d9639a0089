import type { Judged, Replayed } from '../adapters/replay/replay.ts';
import { shorten, visible } from '../base/text.ts';
import { fullName } from '../spawn/scope.ts';
import { columns } from './command.ts';

const MOST_GROUPS = 20;
const MOST_EXAMPLES = 2;
const MOST_FIXES = 3;
const MOST_TRACKED = 1000;

interface Group {
  readonly tool: string;
  readonly reason: string;
  count: number;
  readonly examples: string[];
  readonly fixes: Map<string, number>;
}

const share = (part: number, whole: number): string =>
  `${part} of ${whole} (${whole > 0 ? ((100 * part) / whole).toFixed(1) : 0}%)`;

const shown = (text: string, most = 160): string => visible(shorten(text, most));

/** What a person needs to tune a policy: how often the gate would ask, about what, and which change would stop it. */
export class Report {
  readonly #counts = { conversations: 0, interrupted: 0, calls: 0, escalate: 0, deny: 0, warned: 0 };
  readonly #groups = new Map<string, Group>();

  add({ id, calls }: Replayed): void {
    const counts = this.#counts;
    counts.conversations++;
    counts.calls += calls.length;
    if (calls.some(({ decision }) => decision.verdict !== 'allow')) counts.interrupted++;
    for (const [at, judged] of calls.entries()) {
      const { verdict, objections } = judged.decision;
      if (verdict === 'allow' && objections.length === 0) continue;
      counts[verdict === 'allow' ? 'warned' : verdict]++;
      this.#group(`${id}, call ${at + 1}`, judged);
    }
  }

  #group(place: string, { call, decision }: Judged): void {
    const [objection] = decision.objections;
    const reason = decision.reasons[0] ?? objection?.code ?? '';
    const tool = fullName(call.tool, call.server);
    const key = `${tool} ${reason}`;
    const group = this.#groups.get(key) ?? { tool, reason, count: 0, examples: [], fixes: new Map<string, number>() };
    if (this.#groups.size < MOST_TRACKED) this.#groups.set(key, group);
    group.count++;
    if (group.examples.length < MOST_EXAMPLES) {
      const origin = objection?.origin ? ` It appeared in the result of ${shown(objection.origin.tool)}.` : '';
      group.examples.push(`${shown(place, 80)}: ${shown(objection?.detail ?? decision.fault ?? reason, 240)}${origin}`);
    }
    const fix = objection?.fix;
    if (fix && (group.fixes.has(fix) || group.fixes.size < MOST_TRACKED))
      group.fixes.set(fix, (group.fixes.get(fix) ?? 0) + 1);
  }

  toString(): string {
    const { conversations, interrupted, calls, escalate, deny, warned } = this.#counts;
    const totals = [
      ['Conversations interrupted', share(interrupted, conversations)],
      ['Calls questioned', share(escalate, calls)],
      ['Calls denied', share(deny, calls)],
      ...(warned > 0 ? [['Calls allowed with a warning', share(warned, calls)]] : []),
    ];
    const groups = [...this.#groups.values()].sort((one, other) => other.count - one.count);
    const details = groups.slice(0, MOST_GROUPS).map(({ tool, reason, count, examples, fixes }) => {
      const commonest = [...fixes].sort((one, other) => other[1] - one[1]).slice(0, MOST_FIXES);
      const lines = [
        ...examples,
        ...commonest.map(([fix, times]) => `if you trust it (${times} of these): ${shown(fix, 240)}`),
      ];
      return [`${count} × ${shown(tool, 80)}: ${reason}`, ...lines.map((line) => `    ${line}`)].join('\n');
    });
    if (groups.length > MOST_GROUPS)
      details.push(`…and ${groups.length - MOST_GROUPS} rarer kinds. --json gives every call.`);
    return [columns(totals), ...details].join('\n\n');
  }
}
