import { isObject, type Json, own } from '../../base/json.ts';

const WRAPPED = /^=\?base64\?(.*)\?=$/;
const PLAIN = /^[!-~](?:[ -~\t]*[!-~])?$/;

/** The arguments that a tool's schema marks with `x-mcp-header`, by header name. */
function mirrored(schema: Json | undefined, value: Json | undefined): [string, string | undefined][] {
  if (!isObject(schema)) return [];
  const name = schema['x-mcp-header'];
  if (typeof name === 'string' && /^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
    return [[`mcp-param-${name}`, value === undefined || typeof value === 'object' ? undefined : String(value)]];
  }
  const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return properties.flatMap(([key, inner]) => mirrored(inner, isObject(value) ? own(value, key) : undefined));
}

const encode = (text: string): string =>
  PLAIN.test(text) && !WRAPPED.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

const decode = (text: string): string => text.replace(WRAPPED, (_, bytes) => Buffer.from(bytes, 'base64').toString());

/** Made afresh from the arguments that were judged, so a server that routes by header sees the same call. */
export const paramHeaders = (schema: Json | undefined, args: Json): Record<string, string> =>
  Object.fromEntries(
    mirrored(schema, args).flatMap(([name, text]) => (text === undefined ? [] : [[name, encode(text)]])),
  );

/** The first header of the client's that says something other than the body. */
export function disagreeingHeader(schema: Json | undefined, args: Json, headers: Headers): string | undefined {
  return mirrored(schema, args).find(([name, text]) => {
    const sent = headers.get(name);
    return sent !== null && decode(sent) !== text;
  })?.[0];
}
