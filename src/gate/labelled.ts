import { checkNames } from '../base/checks.ts';
import { codedError } from '../base/errors.ts';
import { type Json, type JsonObject, spelling } from '../base/json.ts';
import { join, type Label } from '../kernel/labels.ts';
import type { Tag } from '../policy/policy.ts';
import type { Agent } from './agent.ts';
import type { Call, Labels, Outcome } from './contract.ts';
import { labelsOf } from './handles.ts';
import { statedBy, taggedAs } from './request.ts';
import type { Session } from './session.ts';

/** Stands for a value that the model has not seen. Written in a call's arguments, it is expanded and keeps its labels. */
export interface Labelled {
  readonly handle: string;
  readonly labels: Labels;
}

export interface Labelling {
  readonly tags?: readonly Tag[] | undefined;
  readonly provenance?: readonly string[] | undefined;
  /** The handles that the value was made from. */
  readonly from?: readonly string[] | undefined;
}

export class LabelledValues {
  readonly #session: Session;
  readonly #agent: Agent;

  /** @internal */
  constructor(session: Session) {
    this.#session = session;
    this.#agent = session.agent;
  }

  /** As `Conversation.execute`, but the result comes back as a handle, so the conversation is not exposed to it. */
  execute(call: Call, tool: (args: JsonObject) => unknown): Promise<Outcome<Labelled>> {
    return this.#session.runHidden(call, tool, (value, label) => this.#hold(value, label));
  }

  /** Labels a value of the caller's own, with the least trust of all that it names. */
  label(value: unknown, { tags, provenance, from }: Labelling = {}): Labelled {
    const agent = this.#agent;
    return this.#hold(value, join(agent.gate.policy, statedBy(agent, from, provenance), taggedAs(agent, tags)));
  }

  /** The least trust among these handles. An unknown one is untrusted. */
  join(handles: readonly string[]): Labels {
    return labelsOf(this.#agent.gate.handles.join(this.#agent.conversation, checkNames(handles, 'handles')));
  }

  /** Gives the value, to be shown to the model. The conversation takes on its labels first. */
  async reveal(handle: string): Promise<Json> {
    const held = this.#agent.gate.handles.get(this.#agent.conversation, handle);
    if (!held) throw codedError('unknown_handle', 'this conversation holds no value with that handle');
    const label = { ...held.label, anySource: false };
    await this.#session.take({ kind: 'content', name: 'labelled value', label, text: spelling(held.value) });
    return held.value;
  }

  #hold(value: unknown, label: Label): Labelled {
    return { handle: this.#agent.gate.handles.add(this.#agent.conversation, value, label), labels: labelsOf(label) };
  }
}
