import type { Bundle } from '../../src/machine/bundle.ts';
import type { Walk } from '../../src/machine/walk.ts';
import type { Api, Inspected } from '../page/api.ts';
import { type Child, el, fill } from '../page/dom.ts';
import { linkTo } from '../page/routes.ts';
import { type Context, loaded, slot, type View } from '../page/view.ts';
import { bundleForm, soundCapability } from '../parts/bundle-form.ts';
import { eventTable } from '../parts/events.ts';
import { stagesOf, verdictOf } from '../parts/walk.ts';
import { badge, button, card, choice, empty, failure, heading, moment, muted, notice } from '../parts/widgets.ts';
import { toolName } from '../parts/wording.ts';

const PLAYGROUND = 'playground';
const MOST_DECISIONS = 100;

const example = (action: { subject: string; object: string; right: string }): Bundle => ({
  request: { ...action, provenance: 'trusted_user', objections: [], blocking: false, confirm: false },
  capabilities: [soundCapability(action)],
  confirmations: [],
});

/** The walk for a bundle, beside controls that change it. */
function playground(api: Api, start: Bundle, first: Walk, startIs: string): Child {
  const verdict = el('div', { class: 'ruling', role: 'status' });
  const note = el('div');
  const stages = el('div', { class: 'stack' });
  const controls = el('div');
  let latest: Bundle | undefined;
  const show = (walk: Walk, ...said: Child[]): void => {
    fill(verdict, verdictOf(walk));
    fill(stages, stagesOf(walk));
    fill(note, said);
  };
  async function change(bundle: Bundle): Promise<void> {
    latest = bundle;
    try {
      const walk = await api.walk(bundle);
      if (latest === bundle)
        show(
          walk,
          muted('You changed the request. Nothing is recorded or granted. ', button('Start over', reset, 'link')),
        );
    } catch (cause) {
      if (latest !== bundle) return;
      // The old verdict would now be a verdict on something else.
      for (const stale of [verdict, stages]) fill(stale);
      fill(
        note,
        failure(cause),
        button('Try again', () => change(bundle), 'link'),
      );
    }
  }
  function reset(): void {
    latest = undefined;
    fill(controls, bundleForm(start, first.columns, change));
    show(first, muted(startIs));
  }
  reset();
  return el(
    'div',
    { class: 'bench' },
    el('section', { class: 'card outcome', 'aria-label': 'Verdict' }, verdict, note),
    card('Playground', controls),
    stages,
  );
}

const examplePlayground = ({ api, signal }: Context, read: () => Promise<Bundle>, startIs: string): Child =>
  loaded(
    signal,
    async () => {
      const bundle = await read();
      return { bundle, walk: await api.walk(bundle) };
    },
    ({ bundle, walk }) => playground(api, bundle, walk, startIs),
  );

function decisionPage(context: Context, { events, question, bundle, walk }: Inspected, machine: string): Child {
  const decided = events.find(({ type }) => type === 'decision');
  const {
    subject,
    object,
    action: right,
    conversation = question?.conversation,
    time = question?.time,
  } = decided ?? {};
  const verdict = decided?.verdict;
  return [
    heading(
      [el('span', { class: 'tool' }, toolName(question ?? decided ?? {})), verdict && badge(verdict)],
      time !== undefined && ['Decided at ', moment(time)],
      conversation && [' in ', el('a', { href: linkTo('conversations', conversation) }, conversation)],
      question && [' · ', el('a', { href: linkTo('approvals', question.id) }, 'the whole call')],
    ),
    decided &&
      decided.digests.machine !== machine &&
      notice(
        'warn',
        "It was decided under another policy. The walk below is through this service's machine, so it may differ.",
      ),
    bundle && walk
      ? playground(context.api, bundle, walk, 'This is what the machine saw. Change anything in the playground.')
      : [
          notice(
            'quiet',
            "The machine's input is kept for calls stopped in the last day, and for this instance's latest allows. Only the log tells of this one.",
          ),
          subject &&
            object &&
            right &&
            examplePlayground(
              context,
              async () => example({ subject, object, right }),
              'An example with the same subject, object and right. It is not the recorded input.',
            ),
        ],
    card('In the log', eventTable('Its events', events)),
  ];
}

function listPage({ api, signal }: Context): Child {
  const list = slot(signal);
  const show = (verdict: string): void =>
    list.show((listSignal) =>
      loaded(
        listSignal,
        () => api.log({ type: 'decision', limit: MOST_DECISIONS, verdict: verdict === 'any' ? '' : verdict }),
        (events) =>
          el(
            'div',
            { class: 'card' },
            events.length > 0
              ? eventTable('Decisions', events.toReversed())
              : empty('No decisions to show', 'Each call that the gate judges appears here.'),
          ),
        { refresh: true },
      ),
    );
  show('any');
  return [
    heading('Decisions', `The latest ${MOST_DECISIONS}. Open one to follow it from tokens to logits.`),
    el(
      'div',
      { class: 'filters' },
      choice('Verdict', ['any', 'allow', 'escalate', 'deny'], 'any', show),
      el('a', { class: 'button', href: linkTo('decisions', PLAYGROUND) }, 'Open the playground'),
    ),
    list.element,
  ];
}

export const decisions: View = (context) => {
  const { api, id, signal } = context;
  if (id === undefined) return listPage(context);
  const back = el('a', { href: linkTo('decisions') }, '← All decisions');
  if (id !== PLAYGROUND)
    return [
      back,
      loaded(
        signal,
        () => Promise.all([api.decision(id), api.machine()]),
        ([inspected, { digest }]) => decisionPage(context, inspected, digest),
      ),
    ];
  const read = async (): Promise<Bundle> => {
    const { highRisk, objects } = (await api.machine()).vocabulary;
    return example({ subject: 'agent', ...(highRisk[0] ?? { object: objects[0] ?? 'tool', right: 'send' }) });
  };
  return [
    back,
    heading('Playground', "Put any request to this policy's machine."),
    examplePlayground(context, read, 'Change anything in the playground and watch the verdict.'),
  ];
};
