import { codedError, type TidegateError } from '../base/errors.ts';
import type { Json, JsonObject } from '../base/json.ts';
import type { Call, ToolResult } from '../gate/contract.ts';
import type { Tag } from '../policy/policy.ts';
import { ANYTHING, type ToolUse } from './event.ts';
import { readPrompt } from './prompt.ts';

/** What a recorded conversation holds, in order. Calls that the model made together come before any of their results. */
export type Entry =
  | { readonly type: 'start'; readonly id: string | number; readonly cwd?: string | undefined }
  | { readonly type: 'words'; readonly text: string }
  | { readonly type: 'call'; readonly id: string; readonly call: Call }
  /** A coding agent's call, as its hook would see it. */
  | { readonly type: 'use'; readonly id: string; readonly use: ToolUse; readonly cwd: string | undefined }
  | { readonly type: 'result'; readonly id: string; readonly result: ToolResult }
  | { readonly type: 'content'; readonly name: string; readonly tags: readonly Tag[]; readonly text?: string }
  | { readonly type: 'files'; readonly paths: readonly string[] };

/** Reads the lines of one file in turn. It throws `badLine` before giving any entry of a line that it cannot read. */
export type Reader = (line: JsonObject, number: number) => readonly Entry[];

export interface Format {
  readonly name: string;
  /** The packs that describe its tools, when no policy is given. */
  readonly packs: readonly string[];
  /** Asked of a file's first line. */
  recognises(line: JsonObject): boolean;
  reader(file: string): Reader;
}

/** An id or a name, whatever JSON stands in its place. */
export const spelt = (value: Json | undefined): string =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null);

export const badLine = (why: string): TidegateError => codedError('invalid_transcript', why);

export function promptEntries(text: string): Entry[] {
  const { words, files, foreign } = readPrompt(text);
  const entries: Entry[] = [];
  if (words !== '') entries.push({ type: 'words', text: words });
  if (files.length > 0) entries.push({ type: 'files', paths: files });
  if (foreign) entries.push(unseen('text that the host added to a prompt'));
  return entries;
}

export const unseen = (name: string): Entry => ({
  type: 'content',
  name,
  tags: ['untrusted_input', 'private_data'],
});

export const UNKNOWN_HISTORY: Entry = {
  type: 'content',
  name: 'the history of an earlier conversation',
  tags: ANYTHING,
};
