import { type Head, scoreMatrixOf } from '../compile/circuit.ts';
import { and, any, equal, FALSE, type Term, TRUE } from './smt.ts';
import type { AnyToken } from './tokens.ts';

interface Group {
  readonly weight: number;
  readonly common: Term;
  readonly cases: Term[];
}

/**
 * q · k as weighted formulas, with every entry of Wq Wkᵀ in one of them. Two identities keep a proof's time in line
 * with the number of tools. Products of two one-hot fields exclude each other, so their sum is their disjunction.
 * And "a is n and b is n" is "a is b, and b is n".
 */
export function scoreTerms(head: Head, query: AnyToken, key: AnyToken): [weight: number, term: Term][] {
  const groups = new Map<string, Group>();
  const meetings = new Map<string, number>();
  for (const [q, k, weight] of scoreMatrixOf(head)) {
    // The same two columns may meet in several dimensions, and then each meeting counts.
    const meeting = (meetings.get(`${q} ${k}`) ?? 0) + 1;
    meetings.set(`${q} ${k}`, meeting);

    const [a, b] = [query.oneHot.get(q), key.oneHot.get(k)];
    const common = a && b && a.name === b.name ? equal(a.content, b.content) : TRUE;
    const id = `${a?.content ?? q} ${b?.content ?? k} ${common} ${weight} ${meeting}`;
    const group = groups.get(id) ?? { weight, common, cases: [] };
    groups.set(id, group);

    const keySet = key.columns.get(k) ?? FALSE;
    group.cases.push(common === TRUE ? and(query.columns.get(q) ?? FALSE, keySet) : keySet);
  }
  return [...groups.values()].map(({ weight, common, cases }) => [weight, and(common, any(cases))]);
}
