import { INVALID_PARAMS, ProtocolError } from '@modelcontextprotocol/server';
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { lookalikeKey } from '../../base/json-text.ts';

export const invalid = (problem: string): ProtocolError => new ProtocolError(INVALID_PARAMS, problem);

export function textAt(value: Json | undefined, place: string): string {
  if (typeof value !== 'string') throw invalid(`params.${place} must be a string`);
  return value;
}

export function objectAt(value: Json | undefined, place: string): JsonObject {
  if (value !== undefined && value !== null && !isObject(value)) throw invalid(`params.${place} must be an object`);
  return value ?? {};
}

/** An argument that the policy would not know, but that a server which ignores case would take for one of its own. */
export function disguisedArgument(schema: Json | undefined, args: JsonObject): string | undefined {
  const properties = isObject(schema) && isObject(schema.properties) ? schema.properties : {};
  return lookalikeKey(args, Object.keys(properties));
}
