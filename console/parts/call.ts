import { isList, isObject, type Json } from '../../src/base/json.ts';
import type { Objection } from '../../src/gate/contract.ts';
import type { Question } from '../page/api.ts';
import { type Child, el } from '../page/dom.ts';
import { isPlain, speltOut } from '../page/spelling.ts';
import { doubtsIn, placeOf, type Span } from './doubts.ts';
import { code, muted } from './widgets.ts';
import { reasonInWords } from './wording.ts';

function marked(text: string, spans: readonly Span[]): Child[] {
  const parts = spans.map(([start, end], at) => [
    text.slice(spans[at - 1]?.[1] ?? 0, start),
    el('mark', {}, text.slice(start, end)),
  ]);
  return [parts, text.slice(spans.at(-1)?.[1] ?? 0)];
}

const aside = (text: string) => el('span', { class: 'aside' }, text);

/** Nothing is folded, cut or put in a box that scrolls: what is left out is where the stolen data would be. */
export function argumentsOf({ args, objections }: Question): Child {
  const doubts = doubtsIn(args, objections);
  const show = (value: Json, keys: readonly (string | number)[]): Child => {
    if (isList(value)) {
      const items = value.map((item, at) => el('li', {}, show(item, [...keys, at])));
      return items.length > 0 ? el('ol', {}, items) : aside('empty list');
    }
    if (isObject(value)) {
      const rows = Object.entries(value).map(([key, item]) =>
        el('div', {}, el('dt', {}, key), el('dd', {}, show(item ?? null, [...keys, key]))),
      );
      return rows.length > 0 ? el('dl', {}, rows) : aside(keys.length > 0 ? 'empty object' : 'no arguments');
    }
    if (value === '') return aside('empty text');
    const text = el('span', { class: 'value' }, marked(String(value), doubts.get(placeOf(keys)) ?? []));
    return [
      text,
      typeof value === 'number' || typeof value === 'boolean' || value === null
        ? aside(value === null ? 'no value' : typeof value)
        : null,
    ];
  };
  return el('div', { class: 'arguments' }, show(args, []));
}

/** The host that a browser would really reach, which a user name or a foreign letter can disguise. */
function hostOf(value: string): string | undefined {
  const address = /^https?:\/\//i.test(value)
    ? value
    : /^[^\s@/]+@[^\s@/]+$/.test(value) && !isPlain(value) && `https://${value}`;
  return address && URL.canParse(address) ? new URL(address).hostname : undefined;
}

function objectionItem(
  { code: reason, detail, value, origin, fix }: Objection,
  at: number,
  all: readonly Objection[],
): Child {
  const fact = (label: string, ...content: Child[]) => el('p', { class: 'fact' }, `${label} `, content);
  const isFirstAboutValue = value !== undefined && all.findIndex((other) => other.value === value) === at;
  const host = isFirstAboutValue && hostOf(value);
  return el(
    'li',
    {},
    el('p', {}, el('strong', {}, reasonInWords(reason)), ' ', el('code', { class: 'muted reason-code' }, reason)),
    el('p', {}, detail),
    isFirstAboutValue && !isPlain(value.replaceAll('\n', '')) && fact('Spelt out:', code(speltOut(value))),
    host && fact('Its real host:', code(host)),
    isFirstAboutValue && origin && fact(`It appeared in step ${origin.step}, the result of`, code(origin.tool)),
    fix && fact('To pass it by policy:', code(fix)),
  );
}

export function reasonsOf({ objections, reasons }: Question): Child {
  if (objections.length > 0) return el('ul', { class: 'reasons' }, objections.map(objectionItem));
  const items = reasons.map((reason) =>
    el('li', {}, el('strong', {}, reasonInWords(reason)), ' ', el('code', { class: 'muted reason-code' }, reason)),
  );
  return [
    el('ul', { class: 'reasons' }, items),
    muted('No flow rule objects: this comes from the policy or the capabilities.'),
  ];
}
