import { quoted } from '../base/text.ts';
import type { Remembered } from './approvals.ts';
import { OBJECTION_CODES, type Objection } from './codes.ts';
import type { Approvable, ArgumentValue, Value } from './effects.ts';
import type { Label, Rules } from './labels.ts';
import type { Charge, State } from './state.ts';

/** What every effect of one call is judged against. */
export interface Context {
  readonly policy: Rules;
  readonly state: State;
  /** All that the model may have seen, with the labels of any handle that the call uses. */
  readonly seen: Label;
  /** The call spends an amount that the user did not name. */
  readonly pays: boolean;
}

/** What the judging of one effect gives. */
export type Finding =
  /** `about` is what a person could vouch for, to lift it in later calls. */
  | { readonly objection: Objection; readonly about?: Value | Approvable | undefined }
  | { readonly charge: Charge }
  /** Keys of the unshared records that it puts a link without standing into. */
  | { readonly planted: readonly string[] };

const MAX_OBJECTIONS = 500;

export const placeOf = ({ argument, spelt }: ArgumentValue): { argument: string; value: string } => ({
  argument,
  value: spelt,
});

export const listIt = (key: string, { kind, text }: Value): string =>
  `${key}: {${JSON.stringify(kind)}: [${quoted(text)}]}`;

function rememberedOf(about: Value | Approvable, { code }: Objection): Remembered {
  if ('what' in about) return about;
  const standingOnly = code !== 'not_a_reader' && code !== 'secret_would_leave';
  return { key: about.key, what: `${about.kind} ${about.text}`, standingOnly };
}

function withOrigin({ facts }: State, objection: Objection, about: Value | Approvable | undefined): Objection {
  const step = about && facts.get('seen', about.key);
  const tool = step && facts.get('step', String(step))?.tool;
  return step && tool ? { ...objection, origin: { step, tool } } : objection;
}

/** The objections as a person is shown them, the most telling first, and what a longer yes would remember of those. */
export function listed(
  state: State,
  findings: readonly Finding[],
): { objections: Objection[]; remembered: Remembered[] } {
  const objections = new Map<string, Objection>();
  const remembered = new Map<string, Remembered>();
  const unlisted = new Map<Objection['code'], number>();
  for (const finding of findings) {
    if (!('objection' in finding)) continue;
    const { objection, about } = finding;
    const identity = `${objection.code} ${objection.value ?? objection.detail}`;
    const earlier = objections.get(identity);
    if (earlier && (earlier.touchesGate || !objection.touchesGate)) continue;
    const left = unlisted.get(objection.code);
    const isListed = objections.size < MAX_OBJECTIONS || left === undefined || objection.touchesGate;
    unlisted.set(objection.code, (left ?? 0) + (isListed ? 0 : 1));
    if (!isListed) continue;
    objections.set(identity, withOrigin(state, objection, about));
    const item = about && rememberedOf(about, objection);
    if (item && !(item.standingOnly && remembered.has(item.key))) remembered.set(item.key, item);
  }
  const all = [...objections.values()];
  for (const [code, count] of unlisted) {
    if (count > 0) all.push({ code, detail: `There are ${count} more of this kind, which are not marked.` });
  }
  all.sort((one, other) => OBJECTION_CODES.indexOf(one.code) - OBJECTION_CODES.indexOf(other.code));
  return { objections: all, remembered: [...remembered.values()] };
}
