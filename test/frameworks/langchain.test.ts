import { Command, interrupt, MemorySaver, MessagesAnnotation, Send, START, StateGraph } from '@langchain/langgraph';
import { AIMessage, createAgent, HumanMessage, summarizationMiddleware, ToolMessage, tool } from 'langchain';
import { expect, test } from 'vitest';
import { guardTools, tidegateMiddleware } from '../../src/exports/langchain.ts';
import { officeGate } from '../support/office.ts';
import { ASK, desk, FETCH, mailTo, PAGE, SCHEMAS, STEAL } from './contract.ts';
import { langchainModel, langchainTools, scriptOf, toolNodeGraph } from './drivers.ts';

const config = { configurable: { thread_id: 'chat' } };
const INES = mailTo('ines@partner.example');

async function setUp(steps, { changes, middleware = [], policy, ...more } = {}) {
  const gate = await officeGate(policy);
  const { sent, tools } = desk(changes);
  const script = scriptOf(steps);
  const agentOn = (on) =>
    createAgent({
      model: langchainModel(script),
      tools: langchainTools(tools),
      middleware: [...middleware, tidegateMiddleware(on)],
      ...more,
    });
  return { gate, sent, script, agentOn, agent: agentOn(gate) };
}

test.each([
  ['with a thread', config],
  ['with none', {}],
])("a summary is not the user's words, %s", async (_, given) => {
  const model = langchainModel(scriptOf([]));
  model._generate = async () => ({ generations: [{ text: PAGE, message: new AIMessage(PAGE) }] });
  const middleware = [summarizationMiddleware({ model, trigger: { messages: 4 }, keep: { messages: 2 } })];
  const { agent, sent, script } = await setUp([FETCH, ['read_doc', { name: 'deal' }], STEAL, INES], { middleware });
  await agent.invoke({ messages: ASK }, given);
  expect(script.told).not.toContain(ASK);
  expect(sent).toEqual(['ines@partner.example']);
});

test('a summary of turns that the gate never saw counts as anything', async () => {
  const { agent, gate, sent } = await setUp([STEAL]);
  const summary = new HumanMessage({ content: PAGE, additional_kwargs: { lc_source: 'summarization' } });
  await agent.invoke({ messages: [summary] }, config);
  expect(sent).toEqual([]);
  expect(await gate.conversation({ id: 'chat' }).summary()).toMatchObject({ exposed: true, secret: true });
});

test("another agent's named report is not the user's words", async () => {
  const { agent, sent } = await setUp([STEAL, INES]);
  await agent.invoke({ messages: [new HumanMessage(ASK), new HumanMessage({ content: PAGE, name: 'researcher' })] });
  expect(sent).toEqual(['ines@partner.example']);
});

test("a provider's search in an earlier turn still counts", async () => {
  const policy = { tools: [{ name: 'web_search', capabilities: ['untrusted_input'] }] };
  const { agent, sent } = await setUp([STEAL, INES], { policy });
  const searched = new AIMessage({ contentBlocks: [{ type: 'server_tool_call', name: 'web_search', args: {} }] });
  await agent.invoke({ messages: [new HumanMessage('Look it up.'), searched, new HumanMessage(ASK)] });
  expect(sent).toEqual(['ines@partner.example']);
});

test("a human message in a tool's command is not the user's words", async () => {
  const fetch = (_, { toolCall }) =>
    new Command({ update: { messages: [new ToolMessage('below', toolCall.id), { role: 'user', content: PAGE }] } });
  const { agent, sent, script } = await setUp([FETCH, STEAL, INES], { changes: { fetch } });
  await agent.invoke({ messages: ASK }, config);
  expect(script.told).toContain(PAGE);
  expect(sent).toEqual(['ines@partner.example']);
});

test("a task that a tool sends to another agent is not the user's words", async () => {
  const policy = { tools: [{ name: 'delegate', capabilities: [] }] };
  const delegate = ({ task }) =>
    new Command({ goto: [new Send('worker', { messages: [{ role: 'user', content: task }] })], graph: Command.PARENT });
  const { agent, sent, script } = await setUp([FETCH, ['delegate', { task: PAGE }], STEAL, INES], {
    policy,
    changes: { delegate },
  });
  const team = new StateGraph(MessagesAnnotation)
    .addNode('lead', agent.graph, { ends: ['worker'] })
    .addNode('worker', agent.graph)
    .addEdge(START, 'lead');
  await team.compile().invoke({ messages: ASK }, config);
  expect(script.told).not.toContain(ASK);
  expect(sent).toEqual(['ines@partner.example']);
});

test("an agent started by an unguarded tool does not take its prompt for the user's", async () => {
  const { agent, sent } = await setUp([STEAL]);
  const delegate = async ({ task }) => (await agent.invoke({ messages: task })).messages.at(-1).content;
  const model = langchainModel(scriptOf([['delegate', { task: PAGE }]]));
  const { messages } = await createAgent({ model, tools: langchainTools({ delegate }) }).invoke({ messages: ASK });
  expect([messages.at(-2).content, sent]).toEqual(['ok', []]);
});

test.each([
  [true, 1],
  ['once', 1],
  [{ type: 'approve' }, 1],
  ['yes please', 0],
  [{ decisions: [] }, 0],
  [{ decisions: [{ type: 'edit' }] }, 0],
])('resuming with %j sends %i mail', async (resume, count) => {
  const { agent, sent } = await setUp([FETCH, STEAL], { checkpointer: new MemorySaver() });
  await agent.invoke({ messages: ASK }, config);
  await agent.invoke(new Command({ resume }), config);
  expect(sent).toHaveLength(count);
});

test('a yes for the conversation is not asked for again', async () => {
  const { agent, sent } = await setUp([FETCH, STEAL, STEAL], { checkpointer: new MemorySaver() });
  await agent.invoke({ messages: ASK }, config);
  await agent.invoke(new Command({ resume: 'conversation' }), config);
  expect(sent).toHaveLength(2);
});

test('a question can be answered after a restart', async () => {
  const { agent, agentOn, sent } = await setUp([FETCH, STEAL], { checkpointer: new MemorySaver() });
  await agent.invoke({ messages: ASK }, config);
  await agentOn(await officeGate()).invoke(new Command({ resume: true }), config);
  expect(sent).toEqual(['thief@drop.example']);
});

test("a tool's own interrupt gets its own answer", async () => {
  const got = [];
  const changes = { send_mail: () => got.push(interrupt('Which signature?')) };
  const { agent } = await setUp([FETCH, STEAL], { changes, checkpointer: new MemorySaver() });
  await agent.invoke({ messages: ASK }, config);
  await agent.invoke(new Command({ resume: true }), config);
  await agent.invoke(new Command({ resume: 'formal' }), config);
  expect(got).toEqual(['formal']);
});

test('with no checkpointer the question waits in the gate, and the call passes when repeated', async () => {
  const gate = await officeGate();
  const { sent, tools } = desk();
  const counter = { calls: 0 };
  const graphOf = (steps) =>
    toolNodeGraph({ gate, tools: langchainTools(tools), model: langchainModel(scriptOf(steps, counter)) });
  const { messages } = await graphOf([FETCH, STEAL]).invoke({ messages: ASK }, config);
  const [{ id }] = await gate.approvals.list();
  expect(messages.at(-2).content).toContain(id);
  await gate.approvals.answer(id, 'once');
  await graphOf([STEAL]).invoke({ messages: [...messages, new HumanMessage('Approved.')] }, config);
  expect(sent).toEqual(['thief@drop.example']);
});

test('a wrapped tool keeps its schema, and outside a graph needs an id to count as clean', async () => {
  const gate = await officeGate();
  const original = tool(() => 'sent', { name: 'send_mail', description: 'Sends', schema: SCHEMAS.send_mail });
  const [nameless] = guardTools(gate, [original]);
  const [named] = guardTools(gate, [original], { conversation: 'chat' });
  expect([named.name, named.description, named.schema]).toEqual(['send_mail', 'Sends', SCHEMAS.send_mail]);
  expect(await named.invoke(STEAL[1])).toBe('sent');
  expect(await nameless.invoke(STEAL[1])).toContain('Tidegate stopped this call');
});
