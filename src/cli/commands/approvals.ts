import { defaultHome } from '../../base/home.ts';
import { shorten, visible } from '../../base/text.ts';
import { Approvals } from '../../gate/approvals.ts';
import type { Answer, Question } from '../../gate/contract.ts';
import { openKeys } from '../../gate/keys/keys.ts';
import { withJournal } from '../../gate/log/open-journal.ts';
import { columns, defineCommand, JSON_OPTION, print, usageError } from '../command.ts';
import { describeQuestion, findQuestion, shareable, toolOf } from '../question.ts';

const SPANS: readonly string[] = ['once', 'conversation', 'always'];

const HOW = 'tidegate approvals approve ID [--for conversation|always], or tidegate approvals refuse ID';

const operator = (): string => process.env.USER || process.env.USERNAME || `uid ${process.getuid?.()}`;

function list(questions: readonly Question[], json: boolean | undefined): void {
  if (json) print(JSON.stringify(questions.map(shareable)));
  else if (questions.length === 0) print('No question is waiting.');
  else print(`${questions.map(describeQuestion).join('\n\n---\n\n')}\n\nTo answer: ${HOW}`);
}

async function answer(approvals: Approvals, id: string, given: Answer, json: boolean | undefined): Promise<void> {
  const { question } = await approvals.answer((await findQuestion(approvals, id)).id, given, operator());
  const kept = given === 'once' ? [] : question.remembers.map((what) => visible(shorten(what, 200)));
  const span = given === 'always' ? 'From now on' : 'In this conversation';
  if (json) print(JSON.stringify(shareable(question)));
  else if (given === 'refuse') print(`Refused ${toolOf(question)} (${question.id}).`);
  else {
    print(
      `Approved ${toolOf(question)} (${question.id}). The same call passes once if it is retried within 10 minutes.`,
    );
    if (kept.length > 0) print(`${span} you also vouch for: ${kept.join('; ')}`);
    else if (given !== 'once') print('This kind of call is asked about every time, so nothing more is remembered.');
  }
}

async function lasting(approvals: Approvals, json: boolean | undefined): Promise<void> {
  const all = await approvals.lasting();
  const rows = all.map(({ key, time, what }) => [
    key,
    new Date(time).toISOString().slice(0, 10),
    visible(shorten(what, 200)),
  ]);
  print(json ? JSON.stringify(all) : columns(rows) || 'Nothing is approved for good.');
}

export default defineCommand({
  summary: 'List the calls that wait for a person, and answer them',
  usage: [
    'approvals [list] [--all] [--json]',
    'approvals approve ID [--for once|conversation|always]',
    'approvals refuse ID',
    'approvals lasting',
    'approvals forget -- KEY',
  ],
  options: {
    for: { type: 'string', value: 'SPAN', help: 'once (the default), conversation or always' },
    all: { type: 'boolean', help: 'also list the calls answered or denied in the last day' },
    json: JSON_OPTION,
  },
  async run({ values: { for: span, all, json }, words }) {
    const [action = 'list', id, ...extra] = words;
    const takesId = ['approve', 'refuse', 'deny', 'forget'].includes(action);
    if (!takesId && action !== 'list' && action !== 'lasting')
      throw usageError(`there is no "approvals ${action}"; use ${HOW}`);
    if (takesId !== (id !== undefined) || extra.length > 0)
      throw usageError(`"approvals ${action}" takes ${takesId ? 'one id' : 'no id'}`);
    if (span !== undefined && (action !== 'approve' || !SPANS.includes(span))) {
      throw usageError(`--for goes with approve, and takes one of ${SPANS.join(', ')}`);
    }
    const home = defaultHome();
    return withJournal(home, async (journal) => {
      const approvals = new Approvals(journal, openKeys(home), Date.now);
      if (id === undefined)
        await (action === 'list' ? list(await approvals.list({ all }), json) : lasting(approvals, json));
      else if (action !== 'forget')
        await answer(approvals, id, action === 'approve' ? ((span ?? 'once') as Answer) : 'refuse', json);
      else if (await approvals.forget(id, operator()))
        print(json ? JSON.stringify({ forgotten: id }) : 'Forgotten, in conversations that are under way too.');
      else throw usageError(`no lasting approval has the key ${id}; "tidegate approvals lasting" lists them`);
    });
  },
});
