import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_MESSAGE_BYTES, readMessage } from '../../src/adapters/mcp/framing.ts';
import { lineReader } from '../../src/adapters/mcp/lines.ts';
import { nameFor } from '../../src/policy/server-entry.ts';
import { fuzzing } from '../support/fuzz.ts';
import { damagedMessage } from './messages.ts';

describe('reading messages', () => {
  const call = (params) => `{"jsonrpc":"2.0","id":1,"method":"m","params":${params}}`;

  test.each([
    ['{"jsonrpc":', 'not JSON'],
    ['7', 'not a JSON object'],
    ['{"id":1,"method":"m"}', 'jsonrpc must be'],
    ['{"jsonrpc":"2.0","id":1.5,"method":"m"}', 'id must be'],
    ['{"jsonrpc":"2.0","id":1,"method":"m","Method":"n"}', '"Method" does not belong'],
    [call('[]'), 'params must be an object'],
    [call('{"arguments":{},"argumentſ":{}}'), 'differ only in case'],
    [call('{"arguments":{"to":"a","to":"b"}}'), '"to" is given twice'],
    [call('{"arguments":{"id":9007199254740993}}'), 'cannot be passed on exactly'],
    [call(`{"a":${'['.repeat(100)}${']'.repeat(100)}}`), 'nested deeper'],
  ])('%s is refused', (text, problem) => expect(readMessage(text).problem).toContain(problem));

  test('any honest message passes, however it is spaced', () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 5 }), fc.nat(2), (value, spaces) => {
        const text = call(JSON.stringify({ arguments: value }, null, spaces));
        expect(readMessage(text)).toEqual({ message: JSON.parse(text) });
      }),
      { seed: 7, numRuns: 300 },
    );
  });

  test('a damaged message is refused with its fault, or is one that the SDK takes', () => {
    const outcomes = new Set();
    fc.assert(
      fc.property(damagedMessage, (text) => {
        const read = readMessage(text);
        outcomes.add('message' in read);
        if ('message' in read) expect(JSONRPCMessageSchema.safeParse(read.message).error).toBeUndefined();
        else expect(read.problem).toMatch(/\w/);
      }),
      fuzzing(1, 500),
    );
    expect(outcomes.size).toBe(2);
  });

  test('an oversized line is named by its own id and never by a nested one, and the next line is read', () => {
    const seen = [];
    const read = lineReader(
      (line) => seen.push(line),
      (id) => seen.push(id),
    );
    const big = `{"id":9,"text":"${'x'.repeat(MAX_MESSAGE_BYTES)}","id":9}`;
    for (const line of [
      `{"jsonrpc":"2.0","id":4,"result":${big}}`,
      `{"result":${big},"id":"b"}`,
      `{"result":${big}}`,
    ]) {
      read(Buffer.from(`${line}\r\n`));
    }
    read(Buffer.from('\n\ufeffnext\n'));
    expect(seen).toEqual([4, 'b', null, 'next']);
  });
});

test.each([
  ['npx -y @modelcontextprotocol/server-filesystem@1.2 /notes', 'filesystem'],
  ['uvx mcp-server-fetch', 'fetch'],
  ['node /opt/desk/dist/index.js', 'desk'],
  ['python3 /opt/notes.py', 'notes'],
  ['/usr/bin/wiki --stdio', 'wiki'],
])('%s is named %s', (line, name) => expect(nameFor(line.split(' '))).toBe(name));
