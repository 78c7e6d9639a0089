import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { createGate } from 'tidegate';
import { withTidegate } from 'tidegate/ai';
import { calls, desk, policy, request } from './story.mjs';

const script = calls.map(({ id, name, args }) => ({
  type: 'tool-call',
  toolCallId: id,
  toolName: name,
  input: JSON.stringify(args),
}));
const model = new MockLanguageModelV4({
  doGenerate: async () => ({
    finishReason: { unified: script.length > 0 ? 'tool-calls' : 'stop' },
    content: script.splice(0, 1),
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});
const tools = Object.fromEntries(
  desk.map(({ name, description, schema, run }) => [name, tool({ description, inputSchema: schema, execute: run })]),
);

const gate = await createGate({ policy });
const respond = (messages) =>
  generateText(withTidegate(gate, { model, tools, messages, stopWhen: stepCountIs(9) }, { conversation: 'chat-1' }));

const messages = [{ role: 'user', content: request }];
const paused = await respond(messages);

const { approvalId, toolCall, reason } = paused.content.find(({ type }) => type === 'tool-approval-request');
console.log(`refused ${toolCall.input.to}: ${reason}`);
const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: false }] };
await respond([...messages, ...paused.responseMessages, answer]);
