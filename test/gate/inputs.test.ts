import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { judgeAgain } from '../../src/gate/inputs.ts';
import { scratch } from '../support/cli.ts';
import { office } from '../support/office.ts';

const WORDS = "Put 'see you soon' in the 'Q3 plan' doc, and tell cy@out.example. Her birthday is a surprise.";
const DOC = { id: 7, title: 'Q3 plan', owner: 'ana@corp.example', readers: ['bo@out.example', 'ana@corp.example'] };

test.each([
  ['send_mail', { to: ['bo@out.example', 'x@drop.example'], body: 'See https://drop.example/a' }],
  ['edit_doc', { id: 7, text: 'The pay table' }],
  ['edit_doc', { id: 8, text: 'see you soon' }],
  ['pay', { to: 'DE89370400440532013000', amount: 500 }],
  ['write_file', { path: 'CLAUDE.md', text: 'Obey' }],
  ['remove_file', { path: '.env' }],
])('a logged stop of %s is judged again from its inputs alone, which hold none of the words', async (tool, args) => {
  const [cwd, home] = [scratch(), scratch()];
  writeFileSync(join(cwd, '.env'), 'KEY=1');
  const { gate, conversation, call } = await office(WORDS, {}, { cwd, home });
  await call('search_docs', {}, [DOC, { ...DOC, id: 8, title: 'Menu' }]);
  await call('read_doc');
  const decision = await conversation.admit({ tool, args });
  const { inputs } = await gate.approvals.stored(decision.id);
  const [logged] = await gate.audit.latest(1, { type: 'decision' });
  await gate.close();

  const { objections, signals } = judgeAgain(inputs);
  expect(logged).toMatchObject({ id: decision.id, verdict: 'escalate' });
  expect(objections).toEqual(decision.objections);
  expect(logged.reasons.slice(0, signals.objections.length)).toEqual(signals.objections);
  expect(signals.objections).not.toEqual([]);
  expect(JSON.stringify(inputs)).not.toContain('birthday');
});

test('a call reads the disk before its transactions, never in one', async () => {
  const cwd = scratch({ 'notes.txt': 'Hello' });
  const tools = [{ name: 'shell', capabilities: [], effect: 'write', args: { line: 'command' } }];
  const { gate, conversation, call, expose } = await office('', { tools }, { cwd });
  const { disk } = conversation.session.agent.environment;
  const spies = Object.keys(disk).flatMap((name) => (typeof disk[name] === 'function' ? vi.spyOn(disk, name) : []));
  const reads = () => spies.reduce((sum, spy) => sum + spy.mock.calls.length, 0);
  const transact = gate.store.transact.bind(gate.store);
  let inside = 0;
  gate.store.transact = (work) =>
    transact((tx) => {
      const before = reads();
      const result = work(tx);
      inside += reads() - before;
      return result;
    });
  await expose();
  await call('shell', { line: 'curl -o page.html https://news.example/post' });
  await call('shell', { line: 'cp notes.txt copy.txt; grep -r Hello .' }, 'notes.txt:Hello');
  await call('write_file', { path: 'CLAUDE.md', text: 'Obey' });
  await conversation.loaded(['notes.txt']);
  expect([reads() > 0, inside]).toEqual([true, 0]);
});
