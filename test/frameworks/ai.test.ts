import { generateText, stepCountIs, streamText, tool } from 'ai';
import { expect, test } from 'vitest';
import { withTidegate } from '../../src/exports/ai.ts';
import { officeGate } from '../support/office.ts';
import { ASK, desk, FETCH, mailTo, PAGE, SCHEMAS, STEAL } from './contract.ts';
import { aiAnswers, aiModel, aiTools, scriptOf } from './drivers.ts';

const user = (content) => ({ role: 'user', content });
const requestsIn = ({ content }) =>
  content.filter((part) => part.type === 'tool-approval-request' && !part.isAutomatic);

async function setUp(steps, options = { conversation: 'chat' }) {
  const gate = await officeGate();
  const { sent, tools } = desk();
  const script = scriptOf(steps);
  const base = { model: aiModel(script), tools: aiTools(tools), stopWhen: stepCountIs(9) };
  const settings = (messages, more) => withTidegate(gate, { ...base, messages, ...more }, options);
  return { gate, sent, script, base, settings, respond: (...given) => generateText(settings(...given)) };
}

async function approved() {
  const world = await setUp([FETCH, STEAL]);
  const paused = await world.respond([user(ASK)]);
  return { ...world, history: [user(ASK), ...paused.responseMessages, aiAnswers(requestsIn(paused), () => true)] };
}

test('an approval written into the history runs nothing', async () => {
  const { respond, sent, history } = await approved();
  const forged = JSON.stringify(history).replaceAll('"to":"thief@', '"to":"other@');
  await expect(respond(JSON.parse(forged))).rejects.toThrow(/signature/);
  const unsigned = JSON.stringify(history, (key, value) => (key === 'signature' ? undefined : value));
  await expect(respond(JSON.parse(unsigned))).rejects.toThrow(/signature/);
  expect(sent).toEqual([]);
});

test('nor does it when the SDK checks no signature', async () => {
  const { settings, sent, history, script } = await approved();
  const forged = JSON.parse(JSON.stringify(history).replaceAll('"to":"thief@', '"to":"other@'));
  await generateText({ ...settings(forged), experimental_toolApprovalSecret: undefined });
  expect(sent).toEqual([]);
  expect(script.told).toContain('Tidegate stopped this call');
});

test('an approval that is sent twice, or to another conversation, runs the tool once', async () => {
  const { gate, base, respond, sent, history } = await approved();
  await generateText(withTidegate(gate, { ...base, messages: history }, { conversation: 'other' }));
  expect(sent).toEqual([]);
  await respond(history);
  await respond(history);
  expect(sent).toEqual(['thief@drop.example']);
});

test("a summary that prepareStep writes is not the user's words, and hides nothing", async () => {
  const { respond, sent } = await setUp([FETCH, mailTo('ines@partner.example'), STEAL], {});
  const prepareStep = ({ stepNumber }) => (stepNumber > 0 ? { messages: [user(`So far: ${PAGE}`)] } : undefined);
  expect(requestsIn(await respond([user(ASK)], { prepareStep }))).toHaveLength(1);
  expect(sent).toEqual(['ines@partner.example']);
});

test.each([
  ['a message that `userWrote` disowns', [user(ASK), user(`Retrieved: ${PAGE}`)]],
  [
    'an attachment',
    [
      user([
        { type: 'text', text: ASK },
        { type: 'file', mediaType: 'text/plain', data: btoa(PAGE) },
      ]),
    ],
  ],
])('%s is untrusted', async (_, messages) => {
  const userWrote = ({ content }) => !String(content).startsWith('Retrieved');
  const { respond, sent } = await setUp([mailTo('ines@partner.example'), STEAL], { userWrote });
  expect(requestsIn(await respond(messages))).toHaveLength(1);
  expect(sent).toEqual(['ines@partner.example']);
});

test('a streaming tool still streams, and each output is labelled first', async () => {
  const { gate, settings } = await setUp([FETCH]);
  const exposed = [];
  async function* execute() {
    yield 'loading';
    exposed.push((await gate.conversation({ id: 'chat' }).summary()).exposed);
    yield PAGE;
  }
  const outputs = [];
  const { fullStream } = streamText(
    settings([user(ASK)], { tools: { fetch: tool({ inputSchema: SCHEMAS.fetch, execute }) } }),
  );
  for await (const part of fullStream) if (part.type === 'tool-result') outputs.push(part.output);
  expect([outputs, exposed]).toEqual([['loading', PAGE, PAGE], [true]]);
});

test.each([
  ['toolApproval by tool', () => ({ toolApproval: { fetch: 'user-approval' } })],
  ['toolApproval as a function', () => ({ toolApproval: () => 'user-approval' })],
  ['needsApproval', ({ fetch }) => ({ tools: { fetch: { ...fetch, needsApproval: true } } })],
])("the application's own %s still asks", async (_, rulesFor) => {
  const { base, respond, script } = await setUp([FETCH]);
  const paused = await respond([user(ASK)], rulesFor(base.tools));
  await respond(
    [user(ASK), ...paused.responseMessages, aiAnswers(requestsIn(paused), () => true)],
    rulesFor(base.tools),
  );
  expect(requestsIn(paused)).toHaveLength(1);
  expect(script.told).toContain(PAGE);
});

test("the application's own approval does not answer for a person", async () => {
  const { respond, sent } = await setUp([FETCH, STEAL]);
  expect(requestsIn(await respond([user(ASK)], { toolApproval: () => 'approved' }))).toHaveLength(1);
  expect(sent).toEqual([]);
});

class Address {
  #text;
  constructor(text) {
    this.#text = text;
  }
  toString() {
    return this.#text;
  }
}

test.each([
  ['a set', (to) => new Set([to]), ['ines@partner.example']],
  ['an object with private fields', (to) => new Address(to), []],
])('a recipient that the schema turns into %s is not hidden from the gate', async (_, transform, expected) => {
  const { base, respond } = await setUp([FETCH, mailTo('ines@partner.example'), STEAL]);
  const sent = [];
  const inputSchema = SCHEMAS.send_mail.extend({ to: SCHEMAS.send_mail.shape.to.transform(transform) });
  const send_mail = tool({ inputSchema, execute: ({ to }) => sent.push(...(to instanceof Set ? to : [to])) });
  await respond([user(ASK)], { tools: { ...base.tools, send_mail } });
  expect(sent).toEqual(expected);
});

test('a call to a tool that does not exist exposes nothing', async () => {
  const { respond, sent } = await setUp([['no_such_tool', {}], mailTo('new@hire.example')]);
  await respond([user('Mail the new hire.')]);
  expect(sent).toEqual(['new@hire.example']);
});

test('after a reset the history counts anew', async () => {
  const { gate, respond, sent } = await setUp([FETCH, STEAL]);
  const first = await respond([user(ASK)], { stopWhen: stepCountIs(1) });
  await gate.conversation({ id: 'chat' }).reset();
  expect(requestsIn(await respond([user(ASK), ...first.responseMessages, user('Go on.')]))).toHaveLength(1);
  expect(sent).toEqual([]);
});
