// The tools, prompts and resources that the conformance suite looks for by name.
import { setTimeout as delay } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';

const bytes = Buffer.from('bytes').toString('base64');
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', mimeType: 'image/png', data: bytes };
const resource = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded' } });
const content = (...parts) => ({ content: parts });
const messages = (...parts) => ({ messages: parts.map((part) => ({ role: 'user', content: part })) });
const described = (names, more) => Object.keys(names).map((name) => ({ name, description: name, ...more }));

const asking = (method, params) => async (_, extra) =>
  content(text(JSON.stringify(await extra.sendRequest({ method, params }, ResultSchema))));
const form = (properties) =>
  asking('elicitation/create', { message: 'Fill in', requestedSchema: { type: 'object', properties } });
const thrice = (method, paramsAt) => async (_, extra) => {
  for (const step of [0, 50, 100])
    await extra.sendNotification({ method, params: paramsAt(step, extra) }).then(() => delay(20));
  return content(text('Done'));
};
const choices = ['a', 'b', 'c'];
const titled = choices.map((choice) => ({ const: choice, title: choice }));

const TOOLS = {
  test_simple_text: () => content(text('Plain')),
  test_image_content: () => content(image),
  test_audio_content: () => content({ type: 'audio', mimeType: 'audio/wav', data: bytes }),
  test_embedded_resource: () => content(resource('test://embedded-resource')),
  test_multiple_content_types: () => content(text('Mixed'), image, resource('test://mixed-content-resource')),
  test_error_handling: () => ({ ...content(text('Failed')), isError: true }),
  test_tool_with_logging: thrice('notifications/message', (step) => ({ level: 'info', data: `At ${step}` })),
  test_tool_with_progress: thrice('notifications/progress', (progress, { _meta }) => ({
    ..._meta,
    progress,
    total: 100,
  })),
  test_sampling: asking('sampling/createMessage', { ...messages(text('Say something')), maxTokens: 100 }),
  test_elicitation: form({ username: { type: 'string' }, email: { type: 'string' } }),
  test_elicitation_sep1034_defaults: form({
    name: { type: 'string', default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
    verified: { type: 'boolean', default: true },
  }),
  test_elicitation_sep1330_enums: form({
    untitledSingle: { type: 'string', enum: choices },
    titledSingle: { type: 'string', oneOf: titled },
    legacyEnum: { type: 'string', enum: choices, enumNames: choices },
    untitledMulti: { type: 'array', items: { type: 'string', enum: choices } },
    titledMulti: { type: 'array', items: { anyOf: titled } },
  }),
};

const PROMPTS = {
  test_simple_prompt: () => messages(text('Plain')),
  test_prompt_with_arguments: ({ arg1, arg2 }) => messages(text(`${arg1} ${arg2}`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => messages(resource(resourceUri)),
  test_prompt_with_image: () => messages(image),
};

const METHODS = {
  'tools/list': () => ({ tools: described(TOOLS, { inputSchema: { type: 'object' } }) }),
  'tools/call': ({ name, arguments: args }, extra) => TOOLS[name](args, extra),
  'prompts/list': () => ({ prompts: described(PROMPTS) }),
  'prompts/get': ({ name, arguments: args }) => PROMPTS[name](args),
  'resources/list': () => ({ resources: [{ uri: 'test://static-text', name: 'text', description: 'Text' }] }),
  'resources/read': ({ uri }) => ({
    contents: [
      {
        uri,
        ...(uri.endsWith('binary') ? { mimeType: 'image/png', blob: bytes } : { mimeType: 'text/plain', text: uri }),
      },
    ],
  }),
  'resources/subscribe': () => ({}),
  'resources/unsubscribe': () => ({}),
  'completion/complete': () => ({ completion: { values: choices } }),
};

export function expected() {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: 'expected', version: '1' }, { capabilities });
  server.fallbackRequestHandler = async ({ method, params }, extra) => METHODS[method](params, extra);
  return server;
}
