import type { Verification } from '../../src/audit/verify.ts';
import { type Child, el } from '../page/dom.ts';
import { loaded, slot, type View } from '../page/view.ts';
import { eventTable } from '../parts/events.ts';
import { button, card, choice, empty, heading, moment, muted, notice } from '../parts/widgets.ts';
import { count } from '../parts/wording.ts';

const TYPES = ['any', 'decision', 'approval', 'execution', 'refusal', 'labels', 'spawn', 'reset'];
const SIZES = ['100', '300', '1000'];

function chainState({ ok, events, earlier, problem }: Verification): Child {
  if (!ok)
    return notice(
      'bad',
      el('strong', {}, 'The chain is broken: '),
      `${problem?.message}. ${count(events, 'event')} before it can be relied on.`,
    );
  const archived = earlier > 0 && `, after ${earlier} archived or pruned`;
  return notice(
    'good',
    el('strong', {}, 'The chain is intact. '),
    `${count(events, 'event')} verified at `,
    moment(Date.now()),
    archived,
    '.',
  );
}

export const log: View = ({ api, signal }) => {
  const chain = slot(signal);
  const verify = (): void => chain.show((chainSignal) => loaded(chainSignal, api.verify, chainState));
  const list = slot(signal);
  const query = { type: '', limit: '100' };
  const show = (changes: Partial<typeof query>): void => {
    Object.assign(query, changes);
    list.show((listSignal) =>
      loaded(
        listSignal,
        () => api.log(query),
        (events) =>
          events.length > 0
            ? eventTable('Events', events.toReversed())
            : empty('No events to show', 'Every spawn, decision and approval is written here before it takes effect.'),
        { refresh: true },
      ),
    );
  };
  verify();
  show({});
  return [
    heading('Log', 'Each event is signed together with the one before it, so an edit or a gap shows.'),
    el('section', { class: 'chain', 'aria-label': "The chain's state" }, chain.element, button('Verify again', verify)),
    card(
      'Events',
      el(
        'div',
        { class: 'filters' },
        choice('Type', TYPES, 'any', (type) => show({ type: type === 'any' ? '' : type })),
        choice('Latest', SIZES, '100', (limit) => show({ limit })),
      ),
      list.element,
      muted('For more, run ', el('code', {}, 'tidegate audit log'), '.'),
    ),
  ];
};
