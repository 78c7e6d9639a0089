import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { defaultHome } from '../../base/home.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Gate } from '../../gate/gate.ts';
import { claudeCode } from '../../hosts/claude-code/index.ts';
import { claudeUse } from '../../hosts/claude-code/tools.ts';
import { type HostEvent, PASS, type Reply, type ToolUse, textField, textOr } from '../../hosts/event.ts';
import type { Place } from '../../hosts/host.ts';
import { SandboxOffer, sandboxNote } from '../hooks/commands.ts';
import { callOf } from '../hooks/route.ts';
import { UNSEEN_OUTPUT } from '../hooks/unseen.ts';
import { runInside, type Servers, toolsOf } from './claude-servers.ts';
import { EARLIER, type Entry, type Use } from './entries.ts';
import type { AgentOptions } from './options.ts';
import { explain } from './questions.ts';
import { Thread } from './thread.ts';
import type { Toolset } from './toolset.ts';

type Permission = { behavior: string; updatedInput?: JsonObject; message?: string };
export type CanUseTool = (tool: string, input: JsonObject, details: { toolUseID?: string }) => Promise<Permission>;

/** The part of the SDK's `Options` that the gate reads. The package is an optional peer, so its types are not imported. */
export interface SdkOptions {
  readonly hooks?: Readonly<Record<string, readonly unknown[] | undefined>>;
  readonly canUseTool?: CanUseTool;
  readonly tools?: unknown;
  readonly disallowedTools?: readonly string[];
  readonly mcpServers?: Servers;
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly resume?: string;
  readonly continue?: boolean;
}

/** Enough of the default tools to hold all three legs. */
const BUILT_IN = ['Bash', 'Read', 'Grep', 'Glob', 'Edit', 'Write', 'WebFetch', 'WebSearch'];

export function toolsetOf({ tools, disallowedTools = [], mcpServers = {} }: SdkOptions): Toolset {
  const builtIn = (Array.isArray(tools) ? (tools as string[]) : BUILT_IN).filter(
    (name) => !disallowedTools.includes(name),
  );
  return { gated: [...builtIn, ...toolsOf(mcpServers)] };
}

/** The sessions of one set of options. */
export class Sessions {
  readonly #gate: Gate;
  readonly #sdk: SdkOptions;
  readonly #options: AgentOptions;
  readonly #place: Place;
  readonly #threads = new Map<string, Promise<Thread>>();
  /** By id: calls between their check and their result, as they were judged. */
  readonly #open = new Map<string, { thread: Thread; use: Use; isAsked: boolean }>();

  constructor(gate: Gate, sdk: SdkOptions, options: AgentOptions) {
    this.#gate = gate;
    this.#sdk = sdk;
    this.#place = { workspace: resolve(options.cwd ?? sdk.cwd ?? ''), env: sdk.env ?? process.env };
    this.#options = { ...options, cwd: this.#place.workspace };
    runInside(gate, sdk.mcpServers ?? {}, (id) => this.#open.get(id)?.thread);
  }

  async hook(payload: JsonObject): Promise<JsonObject> {
    const kind = claudeCode.events[textField(payload, 'hook_event_name')];
    const event = kind && claudeCode.read(kind, payload);
    const reply = event ? await this.#respond(await this.#threadOf(payload), event, payload) : PASS;
    return reply.kind === 'pass' ? {} : claudeCode.answer(reply, payload);
  }

  /** The application's yes becomes a confirmation, and the call is admitted as it will run. */
  async permit(tool: string, input: JsonObject, id: string, permission: Permission): Promise<Permission> {
    const call = this.#open.get(id);
    if (!call) return permission;
    const { thread, use, isAsked } = call;
    if (permission.behavior !== 'allow') {
      this.#open.delete(id);
      await thread.refuse(use);
      await thread.conversation.session.take({ kind: 'cancelled', call: use });
      return permission;
    }
    const { updatedInput = input } = permission;
    const isEdited = Object.keys(updatedInput).length > 0 && JSON.stringify(updatedInput) !== JSON.stringify(input);
    if (!isAsked && !isEdited) return permission;
    await thread.conversation.session.take({ kind: 'cancelled', call: use });
    const edited = { ...use, args: claudeUse(tool, updatedInput).args, sandboxed: false };
    const { verdict, message } = await this.#admit(thread, isEdited ? edited : use, isAsked && !isEdited);
    return verdict === 'allow' ? permission : { behavior: 'deny', message };
  }

  #threadOf(payload: JsonObject): Promise<Thread> {
    const session = textField(payload, 'session_id');
    const thread = this.#threads.get(session) ?? this.#begin(session, textOr(payload.transcript_path));
    this.#threads.set(session, thread);
    thread.catch(() => this.#threads.delete(session));
    return thread;
  }

  async #begin(session: string, transcript: string | undefined): Promise<Thread> {
    const id = this.#options.conversation ?? `claude-agent-sdk:${session}`;
    const history = this.#sdk.resume || this.#sdk.continue ? [EARLIER] : [];
    const thread = await Thread.open(this.#gate, this.#options, { id, history });
    thread.holds(toolsetOf(this.#sdk));
    const instructions = claudeCode.settings.instructions(this.#place, transcript).filter((path) => existsSync(path));
    if (instructions.length > 0) await thread.conversation.loaded(instructions);
    return thread;
  }

  async #respond(thread: Thread, event: HostEvent, payload: JsonObject): Promise<Reply> {
    const cwd = textField(payload, 'cwd');
    if (event.kind === 'before') return this.#before(thread, event, cwd);
    if (event.kind === 'after') return this.#after(thread, event, cwd);
    if (event.kind === 'loaded') await thread.conversation.loaded(event.paths, cwd);
    if (event.kind !== 'prompt') return PASS;
    const { words, files, foreign } = event.prompt;
    const added: Entry = { kind: 'content', name: 'content that came with a prompt', text: '' };
    await thread.follow([{ kind: 'words', text: words }, ...(foreign || payload.attachments ? [added] : [])]);
    if (files.length > 0) await thread.conversation.loaded(files, cwd);
    return PASS;
  }

  #useOf(use: ToolUse, cwd: string): Use {
    return { ...callOf(this.#gate.policy, use, cwd), id: use.id ?? '' };
  }

  async #before(
    thread: Thread,
    { use: given, canAsk }: Extract<HostEvent, { kind: 'before' }>,
    cwd: string,
  ): Promise<Reply> {
    const [gate, { conversation }, { command }] = [this.#gate, thread, given];
    const plain = this.#useOf(given, cwd);
    const context = { host: claudeCode, gate, conversation, place: this.#place, home: gate.home ?? defaultHome() };
    const sandbox = new SandboxOffer(context, plain, command);
    if (sandbox.confine) await conversation.session.decide('preview', plain, { confine: sandbox.confine });
    const { wrapped } = sandbox;
    const use = wrapped === undefined ? plain : { ...plain, sandboxed: true };
    const checked = canAsk && this.#sdk.canUseTool ? await thread.check(use) : undefined;
    if (checked?.verdict === 'escalate') {
      this.#open.set(use.id, { thread, use, isAsked: true });
      await conversation.session.take({ kind: 'foreseen', call: use });
      return { kind: 'ask', reason: explain(checked) };
    }
    const { verdict, message } = checked?.verdict === 'deny' ? checked : await this.#admit(thread, use, false);
    if (verdict !== 'allow') return { kind: 'deny', reason: message };
    return wrapped === undefined ? PASS : { kind: 'rewrite', args: { command: wrapped } };
  }

  async #admit(thread: Thread, use: Use, isApproved: boolean): Promise<{ verdict: string; message: string }> {
    const decision = await thread.admit(use, isApproved ? 'once' : undefined);
    if (decision.verdict !== 'allow') {
      this.#open.delete(use.id);
      return decision;
    }
    this.#open.set(use.id, { thread, use, isAsked: false });
    return decision;
  }

  async #after(thread: Thread, event: Extract<HostEvent, { kind: 'after' }>, cwd: string): Promise<Reply> {
    const { use = this.#useOf(event.use, cwd), isAsked } = this.#open.get(event.use.id ?? '') ?? {};
    // One of the application's own hooks said yes in place of `canUseTool`.
    if (isAsked) await thread.admit(use, 'once');
    this.#open.delete(use.id);
    // No hook can hold a result back, so the next call waits for its labels instead.
    const result = event.isPartial ? { value: UNSEEN_OUTPUT } : event;
    await thread.observe(use, result).catch(() => thread.missed(use, result));
    return use.sandboxed ? sandboxNote(event.value) : PASS;
  }
}
