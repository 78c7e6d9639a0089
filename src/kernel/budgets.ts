import { quoted } from '../base/text.ts';
import type { Budget } from '../policy/policy.ts';
import type { Spend } from './effects.ts';
import { type Finding, placeOf } from './findings.ts';
import type { Rules } from './labels.ts';
import type { Charge, Draft, Spending, State } from './state.ts';

// No policy can name a budget with a leading space.
export const LINKS_AFTER_PRIVATE = ' links';
export const LINKS_AFTER_SECRET = ' links after a secret';

const BUCKETS_IN_PERIOD = 100;
/** Forgives binary rounding, as in 0.1 + 0.2. */
const SLACK = 1 + 1e-12;

export function budgetNamed(policy: Rules, name: string): Budget {
  if (name === LINKS_AFTER_PRIVATE) return { calls: policy.linkBudget.private };
  if (name === LINKS_AFTER_SECRET) return { calls: policy.linkBudget.secret };
  return policy.budgets[name] ?? { amount: 0, calls: 0 };
}

/** What a call would spend. An amount that the user named is exempt once, and `exemptions` has the keys of those. */
export function chargesOf(state: State, spends: readonly Spend[]): { charges: Charge[]; exemptions: string[] } {
  const charges: Charge[] = [];
  const exemptions: string[] = [];
  for (const { budget, amount, calls } of spends) {
    if (budget === undefined || amount === undefined) continue;
    const key = state.keyOf('amount', String(amount));
    const isExempt = state.facts.get('amount', key) === true && !exemptions.includes(key);
    if (isExempt) exemptions.push(key);
    charges.push({ budget, amount: isExempt ? 0 : amount, calls });
  }
  return { charges, exemptions };
}

/** An entry dated after `now` still counts, so setting the clock back frees nothing. */
function spending(state: State, name: string, { periodMs }: Budget, now: number): Spending {
  if (periodMs === undefined) return state.facts.get('spent', name) ?? [];
  return (state.lasting.get('spent', name) ?? []).filter(([time]) => time > now - periodMs);
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** The budgets that these charges would pass. */
export function overspent(policy: Rules, state: State, charges: readonly Charge[], now: number): string[] {
  return [...new Set(charges.map(({ budget }) => budget))].filter((name) => {
    const budget = budgetNamed(policy, name);
    const [own, earlier] = [charges.filter((each) => each.budget === name), spending(state, name, budget, now)];
    const passes = (measure: 'amount' | 'calls'): boolean => {
      const added = sum(own.map((each) => each[measure]));
      const spent = sum(earlier.map(([, amount, calls]) => ({ amount, calls })[measure]));
      return added > 0 && added + spent > (budget[measure] ?? Infinity) * SLACK;
    };
    return passes('amount') || passes('calls');
  });
}

export function objectToOverspending(policy: Rules, name: string, spends: readonly Spend[]): Finding {
  const { amount, calls } = budgetNamed(policy, name);
  if (name === LINKS_AFTER_PRIVATE || name === LINKS_AFTER_SECRET) {
    const label = name === LINKS_AFTER_SECRET ? 'secret' : 'private';
    const detail = `The agent has already chosen ${calls} links since it saw something ${label}.`;
    return { objection: { code: 'over_limit', detail, fix: `raise link_budget.${label}` } };
  }
  const limits = [amount, calls === undefined ? calls : `${calls} calls`].filter((limit) => limit !== undefined);
  const given = spends.find((spend) => spend.budget === name && spend.given)?.given;
  const detail = `It would pass the budget ${quoted(name)} (${limits.join(', ')}).`;
  return { objection: { code: 'over_limit', ...(given && placeOf(given)), detail, fix: `raise budgets.${name}` } };
}

/** Spending is kept in buckets, each dated at its end, so that the row stays small and nothing is freed early. */
export function charge(policy: Rules, state: Draft, { budget: name, amount, calls }: Charge, now: number): void {
  const budget = budgetNamed(policy, name);
  const width = budget.periodMs === undefined ? undefined : budget.periodMs / BUCKETS_IN_PERIOD;
  const bucket = width === undefined ? 0 : Math.ceil(now / width) * width;
  const entries = spending(state, name, budget, now);
  const [, spent = 0, made = 0] = entries.find(([time]) => time === bucket) ?? [];
  const total = Math.min(spent + amount, Number.MAX_VALUE);
  const updated: Spending = [...entries.filter(([time]) => time !== bucket), [bucket, total, made + calls]];
  if (width === undefined) state.facts.put('spent', name, updated);
  else state.lasting.put('spent', name, updated);
}
