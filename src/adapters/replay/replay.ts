import type { Call, Decision } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import { STATE_SPACES } from '../../gate/conversations.ts';
import { Gate } from '../../gate/gate.ts';
import { memoryKeys } from '../../gate/keys/keys.ts';
import { QUESTIONS } from '../../gate/questions.ts';
import type { Entry } from '../../hosts/transcript.ts';
import type { Policy } from '../../policy/policy.ts';
import type { AnalysedCall } from '../../resolve/analysed-call.ts';
import { confinable } from '../../resolve/shell/confinable.ts';
import { MemoryStore } from '../../store/memory.ts';
import { callOf } from '../hooks/route.ts';

export interface Judged {
  readonly call: Call;
  readonly decision: Decision;
}

export interface Replayed {
  readonly id: string | number;
  readonly calls: Judged[];
}

interface Current extends Replayed {
  readonly conversation: Conversation;
  /** By id. Some models give every call the same one, so each holds a queue. */
  readonly unanswered: Map<string, Call[]>;
}

/** Runs recorded conversations through the one path. Each starts from empty state, and nothing is stored. */
export class Replay {
  readonly #gate: Gate;
  readonly #sandbox: boolean;
  #current: Current | undefined;

  /** `sandbox`: take it that a coding agent's commands could have run in the sandbox. */
  constructor(policy: Policy, { sandbox = false } = {}) {
    this.#sandbox = sandbox;
    this.#gate = new Gate({ policy, store: new MemoryStore(), keys: memoryKeys() });
  }

  get isOpen(): boolean {
    return this.#current !== undefined;
  }

  /** Gives the conversation that this entry ends, if it starts another. */
  async take(entry: Entry): Promise<Replayed | undefined> {
    if (entry.type === 'start') return this.#start(entry.id, entry.cwd);
    if (!this.#current) await this.#start('transcript', undefined);
    const { conversation, calls, unanswered } = this.#current as Current;
    if (entry.type === 'words') await conversation.hear(entry.text);
    else if (entry.type === 'content') await conversation.absorb(entry.name, entry.tags, entry.text);
    else if (entry.type === 'files') await conversation.loaded(entry.paths);
    else if (entry.type === 'call' || entry.type === 'use') {
      const { call, decision } = await this.#admit(conversation, entry);
      calls.push({ call, decision });
      unanswered.set(entry.id, [...(unanswered.get(entry.id) ?? []), call]);
    } else {
      const call = unanswered.get(entry.id)?.shift();
      if (call) await conversation.observe(call, entry.result);
      else await conversation.absorb('result of an unknown call', ['untrusted_input', 'private_data']);
    }
    return undefined;
  }

  /** Ends the current conversation, and gives it. */
  async end(): Promise<Replayed | undefined> {
    const ended = this.#current;
    this.#current = undefined;
    for (const space of [...STATE_SPACES, QUESTIONS]) await this.#gate.store.clear(space, '');
    return ended;
  }

  /** The calls of one message are all decided before any of their results is seen, so those are held. */
  async #admit({ session }: Conversation, entry: Extract<Entry, { type: 'call' | 'use' }>): Promise<Judged> {
    const cwd = (entry.type === 'use' && entry.cwd) || process.cwd();
    const given = entry.type === 'call' ? entry.call : callOf(this.#gate.policy, entry.use, cwd);
    const command = this.#sandbox && entry.type === 'use' ? entry.use.command : undefined;
    let sandboxed = false;
    const confine = (analysed: AnalysedCall): boolean => {
      sandboxed = command !== undefined && 'confined' in confinable(analysed, command, cwd);
      return sandboxed;
    };
    const options = command === undefined ? {} : { confine };
    const decision = await session.decide('admit', { ...given, holdsResult: true }, options);
    return { call: { ...given, sandboxed }, decision };
  }

  async #start(id: string | number, cwd: string | undefined): Promise<Replayed | undefined> {
    const ended = await this.end();
    this.#current = {
      id,
      calls: [],
      conversation: this.#gate.conversation({ id: 'replay', cwd }),
      unanswered: new Map(),
    };
    return ended;
  }
}
