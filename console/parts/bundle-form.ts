import { OBJECTION_CODES } from '../../src/kernel/codes.ts';
import type { Bundle, CapabilityFacts, ConfirmationFacts, RequestFacts } from '../../src/machine/bundle.ts';
import { type Child, el, fill } from '../page/dom.ts';
import { button, choice, toggle } from './widgets.ts';
import { words } from './wording.ts';

// The playground's controls: every fact that the machine sees.

const MOST_TOKENS = 8;

type Draft<T> = { -readonly [Key in keyof T]: T[Key] };
type KeysOf<T, Value> = { [Key in keyof T]-?: T[Key] extends Value ? Key : never }[keyof T];

export const soundCapability = ({
  subject,
  object,
  right,
}: Pick<RequestFacts, 'subject' | 'object' | 'right'>): CapabilityFacts => ({
  subject,
  object,
  rights: [right],
  issuer: 'system',
  unexpired: true,
  revoked: false,
  inScope: true,
  delegatable: false,
  signed: true,
  chainValid: true,
  attenuated: true,
});

const soundConfirmation = ({ subject, object, right }: RequestFacts): ConfirmationFacts => ({
  subject,
  object,
  right,
  issuer: 'trusted_user',
  signed: true,
  bound: true,
});

/** `columns` are the token matrix's, such as `object.gmail`: they give the words to choose from. */
export function bundleForm(start: Bundle, columns: readonly string[], onChange: (bundle: Bundle) => void): HTMLElement {
  const request: Draft<RequestFacts> = { ...start.request };
  const capabilities: Draft<CapabilityFacts>[] = start.capabilities.map((each) => ({ ...each }));
  const confirmations: Draft<ConfirmationFacts>[] = start.confirmations.map((each) => ({ ...each }));
  const changed = (): void => onChange(structuredClone({ request, capabilities, confirmations }));
  const wordsFor = (group: string): string[] =>
    columns.filter((name) => name.startsWith(`${group}.`)).map((name) => name.slice(group.length + 1));

  const set =
    <T>(facts: T, key: keyof T) =>
    (value: unknown) => {
      Object.assign(facts as object, { [key]: value });
      changed();
    };
  const picks = <T>(facts: T, ...keys: (KeysOf<T, string> & string)[]): Child =>
    keys.map((key) => choice(key, wordsFor(key), String(facts[key]), set(facts, key)));
  const flags = <T>(facts: T, labels: Partial<Record<KeysOf<T, boolean>, string>>): Child =>
    el(
      'div',
      { class: 'toggles' },
      (Object.entries(labels) as [keyof T, string][]).map(([key, label]) =>
        toggle(label, !!facts[key], set(facts, key)),
      ),
    );
  const several = (
    name: string,
    options: readonly string[],
    held: () => readonly string[],
    keep: (next: string[]) => void,
  ): Child =>
    el(
      'div',
      { class: 'toggles', role: 'group', 'aria-label': name },
      el('span', {}, name),
      [...new Set([...options, ...held()])].map((option) =>
        toggle(words(option), held().includes(option), (on) =>
          keep(on ? [...held(), option] : held().filter((each) => each !== option)),
        ),
      ),
    );

  const tokens = el('div');
  const reshape = (change: () => unknown) => () => {
    change();
    drawTokens();
    changed();
  };
  const token = <T>(kind: string, all: T[], controls: (facts: T) => Child): Child =>
    all.map((facts, at) =>
      el(
        'fieldset',
        {},
        el('legend', {}, `${kind} ${at + 1}`),
        controls(facts),
        button(
          `Remove ${kind.toLowerCase()} ${at + 1}`,
          reshape(() => all.splice(at, 1)),
          'link',
        ),
      ),
    );
  function drawTokens(): void {
    fill(
      tokens,
      token('Capability', capabilities, (held) => [
        picks(held, 'subject', 'object', 'issuer'),
        several('rights', wordsFor('right'), () => held.rights, set(held, 'rights')),
        flags(held, {
          unexpired: 'unexpired',
          revoked: 'revoked',
          inScope: 'in scope',
          delegatable: 'delegatable',
          signed: 'signed',
          chainValid: 'chain valid',
          attenuated: 'attenuated',
        }),
      ]),
      token('Confirmation', confirmations, (given) => [
        picks(given, 'subject', 'object', 'right', 'issuer'),
        flags(given, { signed: 'signed', bound: 'bound to this call' }),
      ]),
      el(
        'div',
        { class: 'buttons' },
        capabilities.length < MOST_TOKENS &&
          button(
            'Add a capability',
            reshape(() => capabilities.push(soundCapability(request))),
          ),
        confirmations.length < MOST_TOKENS &&
          button(
            'Add a confirmation',
            reshape(() => confirmations.push(soundConfirmation(request))),
          ),
      ),
    );
  }
  drawTokens();

  const handsOn = choice('hands on', wordsFor('right'), request.handsOn ?? 'delegate', set(request, 'handsOn'));
  const showHandsOn = (): void => {
    handsOn.hidden = request.right !== 'delegate';
  };
  showHandsOn();
  return el(
    'div',
    { class: 'playground', onchange: showHandsOn },
    el(
      'fieldset',
      {},
      el('legend', {}, 'Request'),
      picks(request, 'subject', 'object', 'right', 'provenance'),
      handsOn,
      several('objections', OBJECTION_CODES, () => request.objections, set(request, 'objections')),
      flags(request, { confirm: 'high-risk', blocking: 'block, never ask' }),
    ),
    tokens,
  );
}
