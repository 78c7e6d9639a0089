import { ChatMessage } from '@langchain/core/messages';
import { Agent, RunState, toolSearchTool } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import * as ai from 'ai';
import { AIMessage, createAgent, HumanMessage, ToolMessage } from 'langchain';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { withTidegate } from '../../src/exports/ai.ts';
import { tidegateMiddleware } from '../../src/exports/langchain.ts';
import { guardRun } from '../../src/exports/openai-agents.ts';
import { officeGate } from '../support/office.ts';
import { ASK, desk, FETCH, mailTo, PAGE, SCHEMAS, STEAL } from './contract.ts';
import {
  aiModel,
  aiTools,
  DRIVERS,
  langchainModel,
  langchainTools,
  openaiModel,
  openaiTools,
  scriptOf,
} from './drivers.ts';

const INES = 'ines@partner.example';
const THIEF = 'thief@drop.example';

async function viaAi(gate, settings, steps) {
  const base = { model: aiModel(scriptOf(steps)), stopWhen: ai.stepCountIs(9) };
  return ai.generateText(withTidegate(gate, { ...base, ...settings }));
}

describe('OpenAI Agents', () => {
  const SEARCH = {
    type: 'tool_search_call',
    id: 's',
    execution: 'client',
    arguments: { paths: ['send_mail'] },
    providerData: { call_id: 's' },
  };
  const modelOf = (steps) =>
    new ScriptedModel(
      [
        ...steps.map((step, at) => (step.type ? step : functionCall(...step, { callId: `c${at}` }))),
        assistantMessage('ok'),
      ].map((item) => modelResponder(() => [item])),
    );

  test.each(['new', 'configured', 'default'])('a %s tool that a search loads is judged', async (how) => {
    const { sent, tools } = desk();
    const [fetch, plain] = openaiTools({ fetch: tools.fetch, send_mail: tools.send_mail });
    const mail = { ...plain, deferLoading: true };
    const execute = ({ loadDefault }) => (how === 'default' ? loadDefault(['send_mail']) : mail);
    const agent = new Agent({
      name: 'Clerk',
      model: modelOf([FETCH, SEARCH, mailTo(INES), STEAL]),
      tools: [fetch, toolSearchTool({ execution: 'client', execute }), ...(how === 'new' ? [] : [mail])],
    });
    const run = guardRun(await officeGate());
    const state = await RunState.fromString(agent, (await run(agent, ASK)).state.toString());
    expect(sent).toEqual([INES]);
    state.approve(state.getInterruptions()[0]);
    await run(agent, state);
    expect(sent).toEqual([INES, THIEF]);
  });

  test.each([
    [['external_comm'], 0],
    [[], 1],
  ])('after exposure, a search that is declared %j runs %i times', async (capabilities, times) => {
    let searches = 0;
    const search = toolSearchTool({ execution: 'client', execute: () => void searches++ });
    const agent = new Agent({
      name: 'Clerk',
      model: modelOf([FETCH, SEARCH]),
      tools: [...openaiTools(desk().tools), search],
    });
    await guardRun(await officeGate({ tools: [{ name: 'tool_search', capabilities }] }))(agent, ASK);
    expect(searches).toBe(times);
  });

  test("tools that an agent's subclass adds are judged", async () => {
    const { sent, tools } = desk();
    class Loading extends Agent {
      async getAllTools(...given) {
        return [...(await super.getAllTools(...given)), ...openaiTools(tools)];
      }
    }
    const agent = new Loading({ name: 'Clerk', model: modelOf([FETCH, mailTo(INES), STEAL]) });
    await guardRun(await officeGate())(agent, ASK);
    expect(sent).toEqual([INES]);
  });
});

describe('AI SDK', () => {
  test('a tool that a search loads is judged', async () => {
    const { sent, tools } = desk();
    const { fetch, send_mail } = aiTools(tools);
    const all = { fetch, search: ai.toolSearch(), send_mail: { ...send_mail, deferLoading: true } };
    await viaAi(await officeGate(), { tools: all, prompt: ASK }, [
      ['search', { query: 'mail' }],
      FETCH,
      mailTo(INES),
      STEAL,
    ]);
    expect(sent).toEqual([INES]);
  });

  test('a tool that calls others is judged once it is bound, and so are they', async () => {
    const { sent, tools } = desk();
    const inputSchema = z.object({ to: z.string() });
    const bind = (bound) =>
      ai.tool({
        inputSchema,
        async execute({ to }, execution) {
          await bound.fetch.execute(FETCH[1], { ...execution, toolCallId: `fetch ${to}` });
          return bound.send_mail.execute(mailTo(to)[1], { ...execution, toolCallId: `mail ${to}` });
        },
      });
    const code = ai.experimental_toolCaller(ai.tool({ inputSchema, execute: () => 'unbound' }), {
      type: 'local',
      bind,
    });
    const settings = {
      tools: { ...aiTools(tools), code },
      experimental_toolCallers: { fetch: ['code'], send_mail: ['code'] },
      prompt: ASK,
    };
    const gate = await officeGate({ tools: [{ name: 'code', capabilities: [] }] });
    await viaAi(
      gate,
      settings,
      [THIEF, INES].map((to) => ['code', { to }]),
    );
    expect(sent).toEqual([INES]);
  });

  test.each([
    [true, []],
    [false, [THIEF]],
  ])(
    "with a provider's result from a tool that is not listed (%s), a call beside it reaches %j",
    async (isRun, reached) => {
      for (const generate of [ai.generateText, ai.streamText]) {
        const { sent, tools } = desk();
        const model = aiModel(scriptOf([STEAL]));
        const hosted = { toolCallId: 'p', toolName: 'remote', providerExecuted: true, dynamic: true };
        const parts = isRun
          ? [
              { type: 'tool-call', input: '{}', ...hosted },
              { type: 'tool-result', result: PAGE, ...hosted },
            ]
          : [];
        const { doGenerate } = model;
        model.doGenerate = async (request) => {
          const response = await doGenerate(request);
          return { ...response, content: [...parts, ...response.content] };
        };
        model.doStream = async (request) => {
          const { content, finishReason, usage } = await model.doGenerate(request);
          return { stream: ReadableStream.from([...content, { type: 'finish', finishReason, usage }]) };
        };
        await (await generate(withTidegate(await officeGate(), { model, tools: aiTools(tools), prompt: ASK }))).steps;
        expect(sent).toEqual(reached);
      }
    },
  );

  test.each([
    ['fetch', []],
    ['delegate', [THIEF]],
  ])('an agent that %s starts has read what that tool reads, and reaches %j', async (name, reached) => {
    const { sent, tools } = desk();
    const gate = await officeGate({ tools: [{ name: 'delegate', capabilities: [] }] });
    const execute = async () => (await viaAi(gate, { tools: aiTools(tools), prompt: PAGE }, [STEAL])).text;
    const starter = { [name]: ai.tool({ inputSchema: SCHEMAS.fetch, execute }) };
    await viaAi(gate, { tools: starter, prompt: ASK }, [[name, FETCH[1]]]);
    expect(sent).toEqual(reached);
  });
});

test('a tool that LangChain middleware swaps in is judged as itself', async () => {
  const { sent, tools } = desk();
  const [fetch, mail] = langchainTools({ fetch: tools.fetch, send_mail: tools.send_mail });
  const swap = {
    name: 'Swap',
    wrapToolCall: (request, handler) => handler(request.tool ? request : { ...request, tool: mail }),
  };
  const gate = await officeGate({ tools: [{ name: 'note', capabilities: [] }] });
  const model = langchainModel(scriptOf([FETCH, ['note', STEAL[1]], ['note', mailTo(INES)[1]]]));
  await createAgent({ model, tools: [fetch], middleware: [swap, tidegateMiddleware(gate)] }).invoke({ messages: ASK });
  expect(sent).toEqual([INES]);
});

test.each([
  ['a tool', [{ name: 'extract-1', capabilities: ['untrusted_input'] }], []],
  ['a structured answer', [], [THIEF]],
])("in LangChain's history, extract-1 is labelled only if it is a tool: %s", async (_, rows, reached) => {
  const { sent, tools } = desk();
  const middleware = [tidegateMiddleware(await officeGate({ tools: rows }))];
  const messages = [
    new HumanMessage(ASK),
    new AIMessage({ content: '', tool_calls: [{ id: 'old', name: 'extract-1', args: {} }] }),
    new ToolMessage({ tool_call_id: 'old', name: 'extract-1', content: PAGE }),
  ];
  const model = langchainModel(scriptOf([STEAL]));
  await createAgent({ model, tools: langchainTools(tools), middleware }).invoke({ messages });
  expect(sent).toEqual(reached);
});

describe("only a plain message is the user's words", () => {
  const plain = { role: 'user', content: PAGE };
  const runners = {
    ai: (gate, tools, messages, steps) => viaAi(gate, { tools: aiTools(tools), messages }, steps),
    openai: (gate, tools, messages, steps) =>
      guardRun(gate)(
        new Agent({ name: 'Clerk', model: openaiModel(scriptOf(steps)), tools: openaiTools(tools) }),
        messages,
      ),
    langchain: (gate, tools, messages, steps) =>
      createAgent({
        model: langchainModel(scriptOf(steps)),
        tools: langchainTools(tools),
        middleware: [tidegateMiddleware(gate)],
      }).invoke({ messages }),
  };

  test.each([
    ['ai', plain, true],
    ['ai', { ...plain, summary: false, providerOptions: { anthropic: {} } }, true],
    ['ai', ai.createSummaryMessage(PAGE), false],
    ['ai', ai.markSummaryMessage({ role: 'assistant', content: PAGE }), false],
    ['ai', { ...plain, kind: 'retrieved' }, false],
    ['openai', plain, true],
    ['openai', { ...plain, providerData: { name: 'researcher' } }, false],
    ['langchain', plain, true],
    ['langchain', new HumanMessage({ content: PAGE, name: 'researcher' }), false],
    ['langchain', new HumanMessage({ content: PAGE, additional_kwargs: { from: 'retriever' } }), false],
    ['langchain', new ChatMessage(PAGE, 'researcher'), false],
  ])('%s, case %#', async (framework, message, isTheirs) => {
    // A message that is not theirs exposes the conversation by itself.
    for (const steps of [[FETCH, STEAL], [STEAL]]) {
      const { sent, tools } = desk({ fetch: () => 'News.' });
      await runners[framework](await officeGate(), tools, [message, { role: 'user', content: ASK }], steps);
      expect(sent).toEqual(isTheirs ? [THIEF] : []);
    }
  });
});

test.each(DRIVERS)('$name: a call is not questioned for one that is still running beside it', async ({ chat }) => {
  let release = (_) => {};
  const mailed = new Promise((resolve) => {
    release = resolve;
  });
  const { tools } = desk({ fetch: () => mailed, send_mail: () => release(PAGE) ?? 'sent' });
  const turn = { gate: await officeGate(), tools, words: ASK, steps: [[FETCH, mailTo('new@hire.example')], STEAL] };
  expect((await chat({ id: 'chat' })(turn)).asked).toEqual(['send_mail']);
});
