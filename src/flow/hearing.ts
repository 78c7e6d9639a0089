import type { Objection } from '../kernel/codes.ts';
import { includesReaders, type Label } from '../kernel/labels.ts';
import type { FlowState } from '../kernel/state.ts';
import type { Standing } from '../policy/policy.ts';
import type { Scene } from '../resolve/analysed-call.ts';
import { emptyPlan, type Plan } from './plan.ts';
import { Standings, type Value } from './standing.ts';

/** What an approval beyond this one call would remember. */
export type Remembered = {
  readonly key: string;
  readonly what: string;
  /** The question was only who chose it, so a yes lets no private data or secret go there. */
  readonly standingOnly?: boolean;
};

const MAX_OBJECTIONS = 500;

const rememberedOf = ({ key, kind, text }: Value, { code }: Objection): Remembered => ({
  key,
  what: `${kind} ${text}`,
  standingOnly: code !== 'not_a_reader' && code !== 'secret_would_leave',
});

/** The judging of one call: what is in play, and what has been found so far. */
export class Hearing {
  readonly scene: Scene;
  readonly state: FlowState;
  readonly standings: Standings;
  /** All that the model has seen, with the labels of any handle that the call uses. */
  readonly seen: Label;
  readonly now: number;
  readonly objections: Objection[] = [];
  /** How many objections of each code were left out of the list. */
  readonly unlisted = new Map<Objection['code'], number>();
  readonly remembered: Remembered[] = [];
  /** Keys of the recipients that had no standing. */
  readonly unvouched: string[] = [];
  readonly plan: Plan = emptyPlan();

  constructor(scene: Scene, state: FlowState, seen: Label, now: number) {
    this.scene = scene;
    this.state = state;
    this.standings = new Standings(scene, state);
    this.seen = seen;
    this.now = now;
  }

  /** `about` is what a person could vouch for to lift it in later calls. */
  object(objection: Objection, about?: Value | Remembered): void {
    const isRepeat = ({ code, value }: Objection): boolean => code === objection.code && value === objection.value;
    const isNewKind = !this.objections.some(({ code }) => code === objection.code) || objection.touchesGate;
    if (this.objections.some(isRepeat)) return;
    if (this.objections.length >= MAX_OBJECTIONS && !isNewKind) {
      this.unlisted.set(objection.code, (this.unlisted.get(objection.code) ?? 0) + 1);
      return;
    }
    const step = about && this.state.facts.get('seen', about.key);
    const tool = step && this.state.facts.get('step', String(step))?.tool;
    this.objections.push(step && tool ? { ...objection, origin: { step, tool } } : objection);
    if (about) this.#remember('what' in about ? about : rememberedOf(about, objection));
  }

  #remember(item: Remembered): void {
    const at = this.remembered.findIndex(({ key }) => key === item.key);
    if (at < 0) this.remembered.push(item);
    else if (!item.standingOnly) this.remembered[at] = item;
  }

  vouches(standings: readonly Standing[], value: Value, latestOnly = false): boolean {
    const has = (standing: Standing): boolean => this.standings.has(standing, value, latestOnly);
    return standings.some(has) || has('approved');
  }

  /** A person approved it in this conversation, and had these labels before them. */
  isCleared(key: string, labels: Label): boolean {
    const stamp = this.state.approval(key);
    return stamp !== undefined && labels.secrets <= stamp.secrets && includesReaders(labels.readers, stamp.readers);
  }

  /** Objects to something that has no value to vouch for, unless a person has already approved just that. */
  objectUnlessApproved(objection: Objection, sort: string, identity: string, what: string): void {
    const key = this.state.keyOf(sort, identity);
    const forGood = this.seen.secrets === 0 && this.state.lasting.get('approved', key) !== undefined;
    if (!forGood && !this.isCleared(key, this.seen)) this.object(objection, { key, what });
  }
}
