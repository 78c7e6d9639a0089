import { Command, END, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { FakeToolCallingModel, tool } from 'langchain';
import { createGate } from 'tidegate';
import { guardTools } from 'tidegate/langchain';
import { calls, desk, policy, request } from './story.mjs';

const model = new FakeToolCallingModel({ toolCalls: [...calls.map((call) => [call]), []] });
const tools = desk.map(({ run, ...definition }) => tool(run, definition));

const gate = await createGate({ policy });
const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode(guardTools(gate, tools)))
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition, ['tools', END])
  .addEdge('tools', 'model')
  .compile({ checkpointer: new MemorySaver() });

const config = { configurable: { thread_id: 'chat-1' } };
const paused = await graph.invoke({ messages: [{ role: 'user', content: request }] }, config);

const [question] = paused.__interrupt__[0].value.actionRequests;
console.log(`refused ${question.args.to}: ${question.description}`);
await graph.invoke(new Command({ resume: 'refuse' }), config);
