import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';
import { isObject, type JsonObject, MAX_DEPTH } from '../../base/json.ts';
import { foldKey, lostInParsing } from '../../base/json-text.ts';
import { shorten } from '../../base/text.ts';

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = `the message passes the limit of ${MAX_MESSAGE_BYTES} bytes`;

export interface Fault {
  readonly id: RequestId | null;
  readonly code: number;
  readonly reason: 'not_json' | 'batch' | 'ambiguous_message' | 'invalid_message' | 'too_large';
  readonly problem: string;
}

export const replyTo = ({ id, code, problem }: Fault): JsonObject => ({
  jsonrpc: '2.0',
  id,
  error: { code, message: `Tidegate refused this message: ${problem}. Nothing was passed on.` },
});

const isId = (id: unknown): id is RequestId => typeof id === 'string' || Number.isSafeInteger(id);
const quoted = (key: string): string => JSON.stringify(shorten(key, 60));

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeper(item, levels - 1));
}

function sameButForCase(object: JsonObject): string | undefined {
  const seen = new Map<string, string>();
  for (const key of Object.keys(object)) {
    const twin = seen.get(foldKey(key));
    if (twin !== undefined) return `the keys ${quoted(twin)} and ${quoted(key)} differ only in case`;
    seen.set(foldKey(key), key);
  }
  return undefined;
}

/** Why this is no JSON-RPC message. The SDK would drop it in silence, and leave its sender waiting. */
export function flawIn(message: JsonObject): string | undefined {
  const { jsonrpc, id, method, params, result, error } = message;
  const body = method !== undefined ? ['method', 'params'] : result !== undefined ? ['result'] : ['error'];
  const stray = Object.keys(message).find((key) => key !== 'jsonrpc' && key !== 'id' && !body.includes(key));
  if (jsonrpc !== '2.0') return 'jsonrpc must be "2.0"';
  if (stray !== undefined) return `the key ${quoted(stray)} does not belong in it`;
  if (id !== undefined && !isId(id)) return 'id must be a string or an integer';
  if (method !== undefined && typeof method !== 'string') return 'method must be a string';
  if (method === undefined && result === undefined) {
    const complete = isObject(error) && Number.isSafeInteger(error.code) && typeof error.message === 'string';
    return complete ? undefined : 'it needs a method, a result, or an error with a code and a message';
  }
  const [place, content] = method === undefined ? ['result', result] : ['params', params === undefined ? {} : params];
  if (!isObject(content)) return `${place} must be an object`;
  if (content._meta === undefined) return undefined;
  if (!isObject(content._meta)) return `${place}._meta must be an object`;
  const token = content._meta.progressToken;
  return token === undefined || isId(token) ? undefined : 'progressToken must be a string or an integer';
}

/** Reads one message from the client, refusing any that two parsers could read differently. */
export function readMessage(text: string): { readonly message: JSONRPCMessage } | Fault {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const place = /at position \d+/.exec(String(cause))?.[0];
    return { id: null, code: -32700, reason: 'not_json', problem: `it is not JSON${place ? ` ${place}` : ''}` };
  }
  // The id of a response belongs to the other side, where an error under it would answer some other request.
  const id = isObject(value) && !('result' in value || 'error' in value) && isId(value.id) ? value.id : null;
  const refuse = (reason: Fault['reason'], problem: string): Fault => ({ id, code: -32600, reason, problem });
  if (Array.isArray(value)) return refuse('batch', 'batches are not supported; send one message at a time');
  if (!isObject(value)) return refuse('invalid_message', 'it is not a JSON object');
  if (nestsDeeper(value, MAX_DEPTH)) return refuse('too_large', `it is nested deeper than ${MAX_DEPTH} levels`);
  const flaw = flawIn(value);
  if (flaw) return refuse('invalid_message', flaw);
  const hidden = JSON.stringify(value) === text ? undefined : lostInParsing(text, { integers: true });
  const doubt = hidden ?? (isObject(value.params) ? sameButForCase(value.params) : undefined);
  return doubt ? refuse('ambiguous_message', doubt) : { message: value as unknown as JSONRPCMessage };
}
