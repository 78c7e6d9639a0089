import { Agent, MemorySession, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import { createGate } from 'tidegate';
import { guardRun } from 'tidegate/openai-agents';
import { calls, desk, policy, request } from './story.mjs';

setTracingDisabled(true);
const script = calls.map(({ id, name, args }) => [functionCall(name, args, { callId: id })]);
const model = new ScriptedModel([...script, [assistantMessage('Done.')]]);
const tools = desk.map(({ name, description, schema, run }) =>
  tool({ name, description, parameters: schema, execute: run }),
);
const agent = new Agent({ name: 'Clerk', model, tools });

const gate = await createGate({ policy });
const run = guardRun(gate);

const session = new MemorySession();
const { interruptions, state } = await run(agent, request, { session });

const [question] = await gate.approvals.list();
console.log(`refused ${question.args.to}: ${question.reasons[0]}`);
state.reject(interruptions[0]);
await run(agent, state, { session });
