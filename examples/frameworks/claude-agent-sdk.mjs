import { createSdkMcpServer, query, tool } from '@anthropic-ai/claude-agent-sdk';
import { createGate } from 'tidegate';
import { withTidegate } from 'tidegate/claude-agent-sdk';
import { scriptedClaude } from './scripted-claude.mjs';
import { calls, desk, policy, request } from './story.mjs';

const script = calls.map((call) => ({ ...call, name: `mcp__desk__${call.name}` }));
const model = await scriptedClaude(() => script.splice(0, 1));
const tools = desk.map(({ name, description, schema, run }) =>
  tool(name, description, schema.shape, async (args) => ({ content: [{ type: 'text', text: await run(args) }] })),
);

const gate = await createGate({ policy, packs: ['coding'] });
const options = withTidegate(gate, {
  ...model.options,
  mcpServers: { desk: createSdkMcpServer({ name: 'desk', tools }) },
  allowedTools: ['mcp__desk'],
  async canUseTool(_name, input, { decisionReason }) {
    console.log(`refused ${input.to}: ${decisionReason}`);
    return { behavior: 'deny', message: 'The user said no.' };
  },
});

for await (const message of query({ prompt: request, options })) {
  if (message.type === 'result' && message.is_error) console.error(message);
}
model.close();
