import type { Leg } from '../../src/spawn/legs.ts';
import type { Matrix, MatrixTool, Spawn } from '../page/api.ts';
import { type Child, el, fill } from '../page/dom.ts';
import { loaded, type View } from '../page/view.ts';
import { badge, card, code, empty, heading, moment, muted, search, table } from '../parts/widgets.ts';
import { count, toolName, words } from '../parts/wording.ts';

const LEGS: readonly (readonly [Leg, string])[] = [
  ['private_data', 'Private data'],
  ['untrusted_input', 'Untrusted input'],
  ['external_comm', 'Way out'],
];

const nameOf = ({ name, server }: MatrixTool): string => toolName({ tool: name, server });

/** The bundled rows for whole CLIs would otherwise fill the first screen. */
const lastness = (tool: MatrixTool): number => Number(nameOf(tool).startsWith('adapter.'));

const legCells = (held: readonly Leg[]): Child[] =>
  LEGS.map(([leg]) =>
    el('span', {
      class: held.includes(leg) ? `leg ${leg}` : 'leg',
      role: 'img',
      'aria-label': held.includes(leg) ? 'yes' : 'no',
    }),
  );

function toolRow(tool: MatrixTool): Child[] {
  const { legs, tags, confirm, deny } = tool;
  const notes = [
    legs.length === LEGS.length && badge('all three legs', 'warn'),
    tags.filter((tag) => tag === 'destructive' || tag === 'secret').map((tag) => badge(tag)),
    confirm && badge('always asks'),
    deny && badge('denied'),
  ];
  return [code(nameOf(tool)), ...legCells(legs), el('span', { class: 'line' }, notes)];
}

function tools(declared: readonly MatrixTool[]): Child {
  const all = declared.toSorted(
    (one, other) => lastness(one) - lastness(other) || nameOf(one).localeCompare(nameOf(other)),
  );
  const found = el('div');
  const draw = (wanted: string): void => {
    const rows = all.filter((tool) => nameOf(tool).toLowerCase().includes(wanted)).map(toolRow);
    const columns = ['Tool', ...LEGS.map(([, label]) => label), 'Notes'];
    fill(
      found,
      rows.length > 0
        ? table('Tools by legs', columns, rows, 'legs')
        : empty(
            all.length > 0 ? 'No tool matches' : 'The policy declares no tools',
            'An undeclared tool carries all three legs.',
          ),
    );
  };
  draw('');
  return card(
    `${count(all.length, 'tool')} by legs`,
    el('div', { class: 'filters' }, search('Filter by name', draw)),
    found,
  );
}

const pairs = (kind: string, facts: readonly (readonly [string, Child])[]): Child =>
  el(
    'dl',
    { class: kind },
    facts.map(([name, value]) => el('div', {}, el('dt', {}, name), el('dd', {}, value))),
  );

const settings = ({ policy, profile, onObjection, ruleOfTwo }: Matrix): Child =>
  pairs('card facts', [
    ['Policy', code(policy.slice(0, 16))],
    ['Profile', profile],
    ['On objection', onObjection],
    ['Rule of Two', ruleOfTwo.mode],
  ]);

function spawnEntry(spawn: Spawn): Child {
  if ('fault' in spawn) return el('li', {}, el('p', { class: 'line' }, code(spawn.id), badge(spawn.fault, 'bad')));
  const { manifest, replay } = spawn;
  const names = (list: readonly string[]): Child =>
    list.length > 0 ? el('span', { class: 'line' }, list.map(code)) : 'none';
  const facts: [string, Child][] = [
    ...LEGS.map(([leg, label]): [string, Child] => [label, names(replay.legs[leg])]),
    ['Held out', names(manifest.held_out.map(({ tool }) => tool))],
    ['Every tool', names(manifest.tools)],
    ["By today's tags", badge(replay.status)],
    ['Manifest', code(manifest.id)],
  ];
  const summary = el(
    'span',
    { class: 'line' },
    el('strong', {}, manifest.role),
    badge(manifest.decision),
    replay.status === 'violation' && manifest.decision !== 'refused' && badge('violation'),
    el('span', { class: 'muted' }, `${words(manifest.reason)}, ${count(manifest.tools.length, 'tool')}`),
    moment(manifest.time),
  );
  return el('li', {}, el('details', {}, el('summary', {}, summary), pairs('pairs', facts)));
}

const manifests = ({ spawns }: { readonly spawns: readonly Spawn[] }): Child =>
  spawns.length > 0
    ? [
        muted('The latest first, each checked against the log.'),
        el('ul', { class: 'spawns' }, spawns.toReversed().map(spawnEntry)),
      ]
    : empty('No spawn has been checked', 'A manifest is written each time an agent starts under the Rule of Two.');

export const matrix: View = ({ api, signal }) => [
  heading(
    'Matrix',
    'An agent that holds private data, untrusted input and a way out can be robbed, unless the gate checks its calls.',
  ),
  loaded(signal, api.matrix, (policy) => [
    settings(policy),
    el(
      'div',
      { class: 'columns' },
      tools(policy.tools),
      card('Spawn manifests', loaded(signal, api.spawns, manifests)),
    ),
  ]),
];
