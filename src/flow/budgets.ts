import type { Json } from '../base/json.ts';
import { spelling } from '../resolve/arguments.ts';
import type { Hearing } from './hearing.ts';
import { budgetNamed, LINKS_AFTER_PRIVATE, LINKS_AFTER_SECRET, overspent } from './plan.ts';
import { placeOf, quoted } from './sends.ts';

function amountOf(value: Json): number | undefined {
  const amount = typeof value === 'string' && /^\d{1,15}(?:\.\d{1,8})?$/.test(value) ? Number(value) : value;
  return typeof amount === 'number' && amount >= 0 ? amount : undefined;
}

/** Every call is counted, though only one made after exposure can be objected to. */
export function planCharges({ scene, state, plan }: Hearing): void {
  const { budget } = scene.tool.row;
  if (budget !== undefined) plan.charges.push({ budget, amount: 0, calls: 1 });
  for (const { rule, value } of scene.args.withRole('amount')) {
    const amount = amountOf(value);
    if (amount === undefined || rule.budget === undefined) continue;
    const key = state.keyOf('amount', String(amount));
    const exempt = state.facts.get('amount', key) === true && !plan.exemptions.includes(key);
    if (exempt) plan.exemptions.push(key);
    plan.charges.push({ budget: rule.budget, amount: exempt ? 0 : amount, calls: rule.budget === budget ? 0 : 1 });
  }
}

export function judgeBudgets(hearing: Hearing): void {
  const { scene, state, plan, now } = hearing;
  const amounts = scene.args.withRole('amount');
  for (const given of amounts.filter(({ value }) => amountOf(value) === undefined)) {
    const detail = `${quoted(spelling(given.value))} is not a plain amount from zero up.`;
    hearing.object({ code: 'over_limit', ...placeOf(given), detail });
  }
  for (const name of overspent(scene.policy, state, plan.charges, now)) {
    const { amount, calls } = budgetNamed(scene.policy, name);
    if (name === LINKS_AFTER_PRIVATE || name === LINKS_AFTER_SECRET) {
      const label = name === LINKS_AFTER_SECRET ? 'secret' : 'private';
      const detail = `The agent has already chosen ${calls} links since it saw something ${label}.`;
      hearing.object({ code: 'over_limit', detail, fix: `raise link_budget.${label}` });
      continue;
    }
    const limits = [amount, calls === undefined ? calls : `${calls} calls`].filter((limit) => limit !== undefined);
    const given = amounts.find(({ rule }) => rule.budget === name);
    const detail = `It would pass the budget ${quoted(name)} (${limits.join(', ')}).`;
    hearing.object({ code: 'over_limit', ...(given && placeOf(given)), detail, fix: `raise budgets.${name}` });
  }
}
