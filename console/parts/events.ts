import type { LoggedEvent } from '../../src/audit/event.ts';
import { type Child, el } from '../page/dom.ts';
import { linkTo } from '../page/routes.ts';
import { labelChips } from './timeline.ts';
import { badge, code, moment, table } from './widgets.ts';
import { toolName, words } from './wording.ts';

const OF_A_DECISION = ['decision', 'approval', 'execution', 'refusal'];

function outcomeOf(event: LoggedEvent): Child {
  const { type, verdict, answer, by, reasons = [] } = event;
  if (type === 'labels')
    return labelChips({ untrusted: !!event.untrusted, private: !!event.private, secret: !!event.secret });
  const note =
    typeof answer === 'string'
      ? [answer !== 'refuse' && answer, typeof by === 'string' && `by ${by}`].filter(Boolean).join(', ')
      : words(reasons[0] ?? '');
  return [
    verdict && badge(verdict),
    typeof answer === 'string' && badge(answer === 'refuse' ? 'refused' : 'approved'),
    el('span', { class: 'muted', title: reasons.join(', ') }, note, reasons.length > 1 && ` +${reasons.length - 1}`),
  ];
}

export function eventTable(name: string, events: readonly LoggedEvent[]): Child {
  const rows = events.map((event) => {
    const { seq, time, type, id, conversation, tool, role, object } = event;
    const about = tool === undefined ? (role ?? object) : toolName(event);
    return [
      seq,
      moment(time),
      words(type),
      id && OF_A_DECISION.includes(type)
        ? el('a', { href: linkTo('decisions', id), 'data-key': `decision ${seq}` }, code(toolName(event)))
        : typeof about === 'string' && code(about),
      el('span', { class: 'line' }, outcomeOf(event)),
      conversation &&
        el(
          'a',
          { class: 'id', href: linkTo('conversations', conversation), 'data-key': `conversation ${seq}` },
          conversation,
        ),
    ];
  });
  return table(name, ['No.', 'Time', 'Event', 'About', 'Outcome', 'Conversation'], rows, 'events');
}
