import { CLEAN, join, type Label, type Party } from '../kernel/labels.ts';
import type { FlowState, Spending } from '../kernel/state.ts';
import type { Budget, Policy } from '../policy/policy.ts';
import { markSecretCopy, markTainted } from './memory.ts';

export type Charge = { readonly budget: string; readonly amount: number; readonly calls: number };

/** How a call changes the state. It is drawn up when the call is judged and carried out when its grant is spent. */
export type Plan = {
  readonly charges: Charge[];
  /** Keys of named amounts whose one exemption it uses. */
  readonly exemptions: string[];
  /** Records that it opens to further readers. */
  readonly shares: { readonly record: string; readonly parties: readonly Party[] }[];
  /** Files and stores that will hold untrusted text. */
  readonly taints: { readonly name: string; readonly before: string | null }[];
  /** Files that will hold a copy of a secret one. */
  copies?: readonly string[];
  /** Keys of the unshared records that it puts a link without standing into. */
  planted?: readonly string[];
  /** The labels of the handles that it writes, and the key of the store that keeps them, if it has a name. */
  stores?: { readonly labels: Label; readonly store: string | null };
  /** It may change a file or a record. */
  edits?: true;
  writes: boolean;
};

export type Marks = Required<Pick<Plan, 'taints' | 'copies'>>;

export const emptyPlan = (): Plan => ({ charges: [], exemptions: [], shares: [], taints: [], writes: false });

// No policy can name a budget with a leading space.
export const LINKS_AFTER_PRIVATE = ' links';
export const LINKS_AFTER_SECRET = ' links after a secret';

export function budgetNamed(policy: Policy, name: string): Budget {
  if (name === LINKS_AFTER_PRIVATE) return { calls: policy.linkBudget.private };
  if (name === LINKS_AFTER_SECRET) return { calls: policy.linkBudget.secret };
  return policy.budgets[name] ?? { amount: 0, calls: 0 };
}

const BUCKETS_IN_PERIOD = 100;

/** An entry dated after `now` still counts, so setting the clock back frees nothing. */
function spending(state: FlowState, name: string, { periodMs }: Budget, now: number): Spending {
  if (periodMs === undefined) return state.facts.get('spent', name) ?? [];
  return (state.lasting.get('spent', name) ?? []).filter(([time]) => time > now - periodMs);
}

/** The budgets that these charges would pass. */
export function overspent(policy: Policy, state: FlowState, charges: readonly Charge[], now: number): string[] {
  if (charges.length === 0) return [];
  return [...new Set(charges.map(({ budget }) => budget))].filter((name) => {
    const budget = budgetNamed(policy, name);
    const own = charges
      .filter((charge) => charge.budget === name)
      .map(({ amount, calls }) => [now, amount, calls] as const);
    const passes = (column: 1 | 2, limit: number | undefined): boolean => {
      const total = (entries: Spending): number => entries.reduce((sum, entry) => sum + entry[column], 0);
      // The slack forgives binary rounding, as in 0.1 + 0.2.
      return (
        limit !== undefined &&
        total(own) > 0 &&
        total(own) + total(spending(state, name, budget, now)) > limit * (1 + 1e-12)
      );
    };
    return passes(1, budget.amount) || passes(2, budget.calls);
  });
}

/** Spending is kept in buckets, each dated at its end, so that the row stays small and nothing is freed early. */
function charge(policy: Policy, state: FlowState, { budget: name, amount, calls }: Charge, now: number): void {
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

/** Whether other calls have used up what this one counted on since it was judged. */
export const isOutrun = (policy: Policy, state: FlowState, plan: Plan, now: number): boolean =>
  plan.exemptions.some((key) => !state.facts.get('amount', key)) ||
  overspent(policy, state, plan.charges, now).length > 0;

export function carryOut(policy: Policy, state: FlowState, plan: Plan, now: number): void {
  for (const item of plan.charges) charge(policy, state, item, now);
  for (const key of plan.exemptions) state.facts.put('amount', key, false);
  for (const { record: key, parties } of plan.shares) {
    const record = state.facts.get('record', key);
    if (record?.audience)
      state.facts.put('record', key, { ...record, audience: [...new Set([...record.audience, ...parties])] });
  }
  for (const { name, before } of plan.taints) markTainted(state, { name, before, time: now });
  for (const path of plan.copies ?? []) markSecretCopy(state, path);
  for (const key of plan.planted ?? []) state.facts.put('planted', key, true);
  if (plan.stores) {
    const { labels, store } = plan.stores;
    state.update({ stored: join(policy, state.summary.stored ?? CLEAN, labels) });
    const privacy = { ...CLEAN, readers: labels.readers, secrets: labels.secrets };
    if (store) state.lasting.put('stored', store, join(policy, state.lasting.get('stored', store) ?? CLEAN, privacy));
  }
  if (plan.edits && state.facts.get('unedited', '')) state.facts.delete('unedited', '');
  if (plan.writes) state.markWritten();
}
