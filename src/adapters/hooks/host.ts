import type { JsonObject } from '../../base/json.ts';
import type { Launch } from '../../policy/launch.ts';
import type { Happening, Kind, McpUse, Reply } from './event.ts';

export type HostName = 'claude-code' | 'codex' | 'gemini-cli';

export interface Place {
  readonly workspace: string;
  readonly env: NodeJS.ProcessEnv;
}

export type ServerEntry = Launch & { readonly env?: Readonly<Record<string, string>> };

/** One coding agent's dialect and files. */
export interface Host {
  readonly name: HostName;
  /** The events that are installed. Any other is ignored. */
  readonly events: Readonly<Record<string, Kind>>;
  /** Whether it puts a hook's question to the user. The others run the call, or hang. */
  readonly asks: boolean;
  /** The variable in which it names the project's folder. */
  readonly projectVariable?: string;
  /** It has tools that the provider runs, which show only in the transcript. */
  readonly hostedCalls?: RegExp;
  /** A turn of the model in a transcript, for a host that can begin or change a conversation with no start event. */
  readonly modelTurn?: RegExp;
  read(kind: Kind, payload: JsonObject): Happening | undefined;
  answer(reply: Exclude<Reply, { kind: 'pass' }>, payload: JsonObject): JsonObject;
  /** The user's own settings folder. */
  folder(env: NodeJS.ProcessEnv): string;
  /** Files that it may load as instructions when a conversation starts. */
  instructions(place: Place, transcript: string | undefined): string[];
  server(use: McpUse, place: Place): Promise<ServerEntry | undefined>;
  /** The commands that the user's settings forbid or always ask about. */
  restrictions(place: Place): Promise<RegExp[]>;
}
