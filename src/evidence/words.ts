import type { FlowState } from '../kernel/state.ts';
import { amountsIn } from './amounts.ts';
import { mentionsIn } from './mentions.ts';

// Addresses, links and amounts are kept as hashes for good. Phrases need the text, of which only this much is kept.
const KEPT_OF_LATEST = 32_000;
const KEPT_OF_EARLIER = 8_000;
const MAX_MENTIONS = 2_000;

/** Cuts at white space, since half an address could read as a whole one. */
const tail = (text: string, most: number): string =>
  text.length <= most ? text : text.slice(-most).replace(/^\S*/, '');

function ends(text: string): string {
  if (text.length <= KEPT_OF_LATEST) return text;
  const head = text.slice(0, KEPT_OF_LATEST / 2);
  const cut = Math.max(head.lastIndexOf(' '), head.lastIndexOf('\n'), 0);
  return `${head.slice(0, cut)}\n…\n${tail(text, KEPT_OF_LATEST / 2)}`;
}

export const latestRequest = (state: FlowState): string => state.facts.get('words', '')?.latest ?? '';

export function allRequests(state: FlowState): string {
  const words = state.facts.get('words', '');
  return words ? `${words.latest}\n…\n${words.earlier}` : '';
}

export function* firstOf<T>(items: Iterable<T>, most: number): Generator<T> {
  let count = 0;
  for (const item of items) {
    if (count++ >= most) return;
    yield item;
  }
}

/** Takes in a request. Hearing the latest one again changes nothing, since frameworks pass it at every call. */
export function hear(state: FlowState, text: string): void {
  const latest = ends(text);
  const before = state.facts.get('words', '');
  if (latest.trim() === '' || latest === before?.latest) return;
  const turn = state.summary.turn + 1;
  state.update({ turn });
  const earlier = before ? tail(`${before.earlier}\n…\n${before.latest}`, KEPT_OF_EARLIER) : '';
  state.facts.put('words', '', { latest, earlier });
  for (const [kind, value] of firstOf(mentionsIn(text), MAX_MENTIONS)) {
    state.facts.put('named', state.keyOf(kind, value), turn);
  }
  for (const amount of firstOf(amountsIn(latest), MAX_MENTIONS)) {
    state.facts.put('amount', state.keyOf('amount', String(amount)), true);
  }
}
