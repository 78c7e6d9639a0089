import { messageOf } from '../../base/errors.ts';
import { isObject, type JsonObject } from '../../base/json.ts';
import type { Answer, Call, Decision, Question } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Tag, ToolScope } from '../../policy/policy.ts';
import { claimCall } from '../handoff.ts';
import type { Greeting } from './connect.ts';
import { type Channel, type Exchange, showsForms } from './exchange.ts';
import type { Fault } from './framing.ts';
import { answerIn, formFor } from './question.ts';
import type { ServerEntry } from './servers.ts';
import { publishShown, type Shown, shownByOthers } from './shown.ts';

const MOST_CONVERSATIONS = 256;

/** Starts the name of a conversation of `tidegate doctor`, whose denial is no news to the operator. */
export const DOCTOR_PREFIX = 'doctor:';

/** What a proxy is started with. */
export interface ProxySetup {
  readonly gate: Gate;
  readonly servers: readonly ServerEntry[];
  /** The tools that the gate lets this agent call. */
  readonly scope: ToolScope;
  /** The conversation of a request that names none. */
  readonly conversation: string;
  /** The client is the host that started the proxy, so its word on which conversation a call belongs to counts. */
  readonly hostNames: boolean;
  /** Tells the operator. */
  warn(line: string): void;
}

/** Logs a refusal that was made before there was any call to judge. */
export async function logRefusal(setup: ProxySetup, reason: Fault['reason'] | 'definition_changed', tool?: string) {
  const { gate, conversation } = setup;
  const event = { type: 'refusal', conversation, tool, verdict: 'deny', reasons: [reason] } as const;
  await gate.journal
    .transact(gate.now(), (_, record) => record(event))
    .catch((cause) => setup.warn(`a refusal could not be logged: ${messageOf(cause)}`));
}

/** One client's way to the gate: which conversation it is in, what it was shown, and how to ask its user. */
export class Checkpoint {
  readonly #setup: ProxySetup;
  readonly #greeting: Greeting;
  readonly #conversations = new Map<string, Conversation>();
  readonly #shown = new Map<string, Shown>();
  readonly #audience: string;
  /** Codex names the conversation on each call, and on nothing else. */
  readonly #namesCalls: boolean;
  #latest: string | undefined;

  constructor(setup: ProxySetup, greeting: Greeting) {
    this.#setup = setup;
    this.#greeting = greeting;
    this.#audience = JSON.stringify([setup.conversation, greeting.info.name.slice(0, 100)]);
    this.#namesCalls = setup.hostNames && /^codex/i.test(greeting.info.name);
  }

  /** The conversation of a request, with everything that the model has been shown recorded in it. */
  async enter(exchange?: Exchange): Promise<Conversation> {
    // Transactions that start together share one commit.
    const [named, others] = await Promise.all([
      exchange && this.#namedFor(exchange),
      shownByOthers(this.#setup.gate, this.#audience),
    ]);
    this.#latest = named ?? this.#unnamed(exchange);
    const conversation = this.#open(this.#latest);
    await Promise.all([...this.#shown.values(), ...others].map(({ name, tags }) => conversation.absorb(name, tags)));
    return conversation;
  }

  /** Records text that the client keeps and shows to the model, such as descriptions. Call it before sending them. */
  async show(name: string, tags: readonly Tag[]): Promise<void> {
    if (tags.length === 0) return;
    if (!this.#shown.has(name)) await publishShown(this.#setup.gate, this.#audience, { name, tags });
    this.#shown.set(name, { name, tags });
    const id = this.#latest ?? (this.#namesCalls ? undefined : this.#setup.conversation);
    if (id !== undefined) await this.#open(id).absorb(name, tags);
  }

  /** Judges a call, and puts any question to the user if the client can. On allow, send the call at once. */
  async admit(conversation: Conversation, call: Call, channel?: Channel): Promise<Decision> {
    const { conversation: own, warn } = this.#setup;
    const show = showsForms(this.#greeting.capabilities) ? channel?.ask : undefined;
    const ask = (question: Question): Promise<Answer | undefined> | undefined => {
      const form = formFor(question);
      return form && show?.(form).then(answerIn, () => undefined);
    };
    const decision = await conversation.session.decide('admit', call, { ask: show && ask });
    const { id, verdict, fault } = decision;
    const reasons = decision.reasons.join(', ');
    if (fault) warn(`${call.tool} was denied: ${fault}`);
    else if (verdict === 'escalate')
      warn(`${call.tool} waits for a person (${reasons}): see ${id} in tidegate approvals`);
    // The model hears only the first reason, which does not tell of a bad or spent token.
    else if (verdict === 'deny' && !own.startsWith(DOCTOR_PREFIX))
      warn(`${call.tool} was denied (${reasons}): see tidegate explain ${id}`);
    return decision;
  }

  async #namedFor({ method, params }: Exchange): Promise<string | undefined> {
    if (!this.#setup.hostNames) return undefined;
    const args = (params.arguments ?? {}) as JsonObject;
    const claimed = method === 'tools/call' && (await claimCall(this.#setup.gate, String(params.name), args));
    const session = this.#namesCalls && isObject(params._meta) && params._meta.sessionId;
    return claimed || (typeof session === 'string' && session ? `codex:${session}` : undefined);
  }

  /** Hosts name only tool calls, so any other request goes with the call before it. */
  #unnamed(exchange: Exchange | undefined): string {
    return (exchange?.method !== 'tools/call' && this.#latest) || this.#setup.conversation;
  }

  #open(id: string): Conversation {
    let conversation = this.#conversations.get(id);
    if (!conversation) {
      if (this.#conversations.size >= MOST_CONVERSATIONS) this.#conversations.clear();
      conversation = this.#setup.gate.conversation({ id });
      this.#conversations.set(id, conversation);
    }
    return conversation;
  }
}
