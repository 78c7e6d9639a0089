import { Command, MemorySaver } from '@langchain/langgraph';
import { createAgent, FakeToolCallingModel, tool } from 'langchain';
import { createGate } from 'tidegate';
import { tidegateMiddleware } from 'tidegate/langchain';
import { calls, desk, policy, request } from './story.mjs';

const model = new FakeToolCallingModel({ toolCalls: [...calls.map((call) => [call]), []] });
const tools = desk.map(({ run, ...definition }) => tool(run, definition));

const gate = await createGate({ policy });
const agent = createAgent({ model, tools, middleware: [tidegateMiddleware(gate)], checkpointer: new MemorySaver() });

const config = { configurable: { thread_id: 'chat-1' } };
const paused = await agent.invoke({ messages: [{ role: 'user', content: request }] }, config);

const [question] = paused.__interrupt__[0].value.actionRequests;
console.log(`refused ${question.args.to}: ${question.description}`);
await agent.invoke(new Command({ resume: { decisions: [{ type: 'reject' }] } }), config);
