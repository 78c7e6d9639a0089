import { Agent, MCPServerStdio, run as plainRun, Runner, RunState, tool } from '@openai/agents';
import { expect, test } from 'vitest';
import { guardRun } from '../../src/exports/openai-agents.ts';
import { ROOT } from '../support/cli.ts';
import { officeGate } from '../support/office.ts';
import { ASK, desk, FETCH, mailTo, PAGE, SCHEMAS, STEAL } from './contract.ts';
import { openaiModel, openaiTools, scriptOf } from './drivers.ts';

const INES = mailTo('ines@partner.example');

async function setUp(policy, options) {
  const gate = await officeGate(policy);
  const { sent, tools } = desk();
  const counter = { calls: 0 };
  const agentOf = (name, steps, more) =>
    new Agent({ name, model: openaiModel(scriptOf(steps, counter)), tools: openaiTools(tools), ...more });
  return { gate, sent, agentOf, run: guardRun(gate, options) };
}

test('an agent that is handed over to is guarded in the same conversation', async () => {
  const { agentOf, run, sent } = await setUp();
  const mailer = agentOf('Mailer', [INES, STEAL]);
  const { interruptions } = await run(
    agentOf('Reader', [FETCH, ['transfer_to_Mailer', {}]], { handoffs: [mailer] }),
    ASK,
  );
  expect([interruptions.length, sent]).toEqual([1, ['ines@partner.example']]);
});

test('a hand-off in the history exposes nothing', async () => {
  const { agentOf, run, sent } = await setUp();
  const handoffs = [agentOf('Front desk', [])];
  const { history } = await run(agentOf('Reader', [['transfer_to_Front_desk', {}]], { handoffs }), 'Hello.');
  await run(agentOf('Reader', [mailTo('new@hire.example')], { handoffs }), [
    ...history,
    { role: 'user', content: 'Mail them.' },
  ]);
  expect(sent).toEqual(['new@hire.example']);
});

test.each([true, false])("an agent used as a tool is guarded, and its question is the run's (yes: %s)", async (yes) => {
  const { gate, agentOf, run, sent } = await setUp({ tools: [{ name: 'delegate', capabilities: [] }] });
  const delegate = agentOf('Helper', [FETCH, STEAL]).asTool({ toolName: 'delegate', toolDescription: 'Delegates' });
  const agent = agentOf('Clerk', [['delegate', { input: PAGE }]], { tools: [delegate] });
  const state = await RunState.fromString(agent, (await run(agent, ASK)).state.toString());
  expect(sent).toEqual([]);
  state[yes ? 'approve' : 'reject'](state.getInterruptions()[0]);
  await run(agent, state);
  expect(sent).toEqual(yes ? ['thief@drop.example'] : []);
  expect(await gate.approvals.list()).toEqual([]);
});

test("an MCP server's tools are guarded", async () => {
  const { agentOf, run, sent } = await setUp({ tools: [{ name: 'echo', capabilities: ['untrusted_input'] }] });
  const args = [`${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`];
  const server = new MCPServerStdio({
    command: process.execPath,
    args,
    clientSessionTimeoutSeconds: 100,
    timeout: 100_000,
  });
  await server.connect();
  try {
    const { interruptions } = await run(
      agentOf('Clerk', [['echo', { message: PAGE }], INES, STEAL], { mcpServers: [server] }),
      ASK,
    );
    expect([interruptions.length, sent]).toEqual([1, ['ines@partner.example']]);
  } finally {
    await server.close();
  }
});

test('approving a tool for good answers one question, not the later ones', async () => {
  const { agentOf, run, sent } = await setUp();
  const agent = agentOf('Clerk', [FETCH, mailTo('boss@firm.example'), STEAL]);
  const { state, interruptions } = await run(agent, ASK);
  state.approve(interruptions[0], { alwaysApprove: true });
  await run(agent, state);
  expect(sent).toEqual(['boss@firm.example']);
});

test('an approval does not cover a stored state whose call was edited', async () => {
  const { gate, agentOf, run, sent } = await setUp({}, { conversation: 'chat' });
  const agent = agentOf('Clerk', [FETCH, mailTo('boss@firm.example')]);
  const text = (await run(agent, ASK)).state.toString().replaceAll('boss@firm', 'thief@drop');
  const state = await RunState.fromString(agent, text);
  state.approve(state.getInterruptions()[0]);
  expect(JSON.stringify((await run(agent, state)).history)).toContain('Tidegate stopped this call');
  expect((await gate.approvals.list({ all: true })).map(({ status }) => status)).toEqual(['waiting', 'waiting']);
  expect(sent).toEqual([]);
});

test('what is judged and approved is what the schema gives the tool', async () => {
  const runner = new Runner({ toolExecution: { preApprovalInputGuardrails: true } });
  const { agentOf, run } = await setUp({}, { runner });
  const got = [];
  const parameters = SCHEMAS.send_mail.extend({ body: SCHEMAS.send_mail.shape.body.trim() });
  const send = tool({ name: 'send_mail', description: '', parameters, execute: ({ body }) => got.push(body) });
  const agent = agentOf('Clerk', [FETCH, ['send_mail', { to: 'boss@firm.example', body: ' hi ' }]]);
  agent.tools = [agent.tools[0], send];
  const state = await RunState.fromString(agent, (await run(agent, ASK)).state.toString());
  state.approve(state.getInterruptions()[0]);
  await run(agent, state);
  expect(got).toEqual(['hi']);
});

test.each([{ previousResponseId: 'resp_1' }, { conversationId: 'conv_1' }])(
  'turns that only the provider holds never count as clean: %j',
  async (options) => {
    const { agentOf, run, sent } = await setUp();
    const { interruptions } = await run(agentOf('Clerk', [STEAL]), 'Go on.', options);
    expect([interruptions.length, sent]).toEqual([1, []]);
  },
);

test("the SDK's own run is left as it was", async () => {
  const { gate, agentOf, sent } = await setUp();
  await plainRun(agentOf('Clerk', [FETCH, STEAL]), ASK);
  expect([sent, await gate.conversations()]).toEqual([['thief@drop.example'], []]);
});
