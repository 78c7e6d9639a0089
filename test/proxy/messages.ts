import fc from 'fast-check';
import { damagedData, damagedText } from '../support/mutations.ts';

const request = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
const SAMPLES = [
  request('tools/call', { name: 'export_all', arguments: { to: ['a'] }, _meta: { progressToken: 1 } }),
  request('tools/call', { name: 'list', arguments: { name: 'export_all' } }),
  request('tools/list', { cursor: '0' }),
  request('resources/read', { uri: 'note://a' }),
  request('resources/subscribe', { uri: 'note://a' }),
  request('prompts/get', { name: 'hello', arguments: { who: 'me' } }),
  request('completion/complete', { ref: { type: 'ref/prompt', name: 'hello' }, argument: { name: 'who', value: 'm' } }),
  request('logging/setLevel', { level: 'info' }),
  { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 99 } },
  { jsonrpc: '2.0', id: 7, result: { action: 'accept', content: {} } },
];

/** What a faulty client might send, on one line. */
export const damagedMessage = fc
  .oneof(damagedText(SAMPLES.map((sample) => JSON.stringify(sample))), damagedData(SAMPLES))
  .map((text) => text.replace(/[\r\n]/g, ' '));
