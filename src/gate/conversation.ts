import { TidegateError } from '../base/errors.ts';
import { type JsonObject, MAX_CHARACTERS } from '../base/json.ts';
import { hear } from '../evidence/words.ts';
import { giveUpPending, takePending } from '../flow/pending.ts';
import { carryOut, emptyPlan, type Marks } from '../flow/plan.ts';
import { UNKNOWN } from '../kernel/labels.ts';
import type { Tag } from '../policy/policy.ts';
import { PHASE_PREFIX } from '../resolve/tool.ts';
import { type Agent, checkName, type Request, requestOf } from './agent.ts';
import type { Call, Decision, Labels, Outcome, Redemption, Step, ToolResult } from './contract.ts';
import { type ConversationSummary, resetConversation, summaryOf } from './conversations.ts';
import { authorize, decisionOf, draw } from './decide.ts';
import { denialFor } from './failure.ts';
import { redeem } from './grants.ts';
import { type Guarded, type GuardOptions, guardAll, type Tools } from './guard.ts';
import { labelsOf } from './handles.ts';
import { catchUp, meet, type Past } from './history.ts';
import { expect, sit, taintOfTags, takeInContent, takeInFiles, takeInResult } from './intake.ts';
import { LabelledValues } from './labelled.ts';
import { latestSteps, stepsAt } from './questions.ts';
import { admitAsking, run } from './runtime.ts';
import { answerTo, type ChildOptions, childOf, type Returns } from './spawn/child.ts';
import { weigh } from './weigh.ts';

const MAX_STEPS_SHOWN = 1000;

/** One agent's calls, and all that its model has seen. Every way into the gate goes through this. */
export class Conversation {
  readonly id: string;
  /** For callers who track data themselves. */
  readonly values: LabelledValues;
  readonly #agent: Agent;

  /** @internal */
  constructor(agent: Agent) {
    this.id = agent.conversation;
    this.values = new LabelledValues(agent);
    this.#agent = agent;
  }

  /** @internal Where its calls are judged. */
  get place(): { gate: Agent['gate']; cwd: string } {
    return { gate: this.#agent.gate, cwd: this.#agent.surroundings.disk.cwd };
  }

  /** Gives the gate a request in the user's own words. Never pass text that a tool, a model or a host wrote. */
  async hear(words: string): Promise<void> {
    if (typeof words !== 'string' || words.length > MAX_CHARACTERS) {
      throw new TidegateError('invalid_input', `the user's words must be text of at most ${MAX_CHARACTERS} characters`);
    }
    await sit(this.#agent, ({ state, now }) => {
      const { turn } = state.summary;
      hear(state, words);
      if (state.summary.turn !== turn) giveUpPending(state, now);
    });
  }

  /** Wraps async functions, so that each call passes the gate. One that may not run throws a `Refusal`. */
  guard<T extends Tools<T>>(tools: T, options: GuardOptions = {}): Guarded<T> {
    return guardAll(this.#agent, tools, options);
  }

  /** The whole path for one call: decide, ask if need be, run the tool with the judged arguments, label its result. */
  execute<T>(call: Call, tool: (args: JsonObject) => T | Promise<T>): Promise<Outcome<T>> {
    return run(this.#agent, call, tool);
  }

  /** Decides a call, and on allow gives a grant for `redeem`. It never throws, and asks nobody. */
  authorize(call: Call): Promise<Decision> {
    const drawn = draw();
    return this.#failClosed(call, drawn.id, (request) =>
      sit(this.#agent, (sitting) => authorize(this.#agent, request, sitting, drawn)),
    );
  }

  /** Spends a grant. Run the tool only if this says `ok`. */
  async redeem(call: Call, grant: string | undefined): Promise<Redemption> {
    try {
      const request = requestOf(this.#agent, call);
      return await sit(this.#agent, (sitting) => redeem(this.#agent, request, sitting, grant));
    } catch (cause) {
      const { reasons, message } = await denialFor(this.#agent, cause, draw().id);
      return { ok: false, code: reasons[0] as string, message };
    }
  }

  /** `authorize`, a question if there is someone to ask, and `redeem`. On allow, run the tool at once. */
  admit(call: Call): Promise<Decision> {
    return this.#failClosed(call, undefined, (request) => admitAsking(this.#agent, request));
  }

  /** @internal Counts a call that was not admitted, but that its host may run at the user's word. */
  expect(call: Call): Promise<void> {
    const request = requestOf(this.#agent, call);
    return sit(this.#agent, (sitting) => expect(this.#agent, request, sitting, true));
  }

  /** @internal Stops counting a call that is known not to have run. */
  async cancel(call: Call): Promise<void> {
    const { key } = requestOf(this.#agent, call);
    await sit(this.#agent, ({ state }) => takePending(state, state.hash(key)));
  }

  /** What `authorize` would say. It records nothing, spends nothing and gives no grant. */
  preview(call: Call): Promise<Decision> {
    const { id } = draw();
    return this.#failClosed(call, id, (request) =>
      sit(this.#agent, (sitting) => decisionOf(id, request, weigh(this.#agent, request, sitting))),
    );
  }

  /** Records a tool's result or error. If this throws, the model must not get it. */
  async observe(call: Call, result: ToolResult): Promise<Labels> {
    let request: Request;
    try {
      request = requestOf(this.#agent, call);
    } catch {
      // The tool has run all the same, and nothing is known of what it returned.
      return labelsOf(await takeInContent(this.#agent, 'unreadable call', UNKNOWN, ''));
    }
    return labelsOf(await takeInResult(this.#agent, request, result));
  }

  /** Records content that reached the model with no call, such as a retrieved document. */
  async absorb(name: string, tags: readonly Tag[], text = ''): Promise<Labels> {
    const taint = taintOfTags(this.#agent, tags ?? null);
    return labelsOf(await takeInContent(this.#agent, checkName(name, 'name'), taint, String(text)));
  }

  /** Records files that the host put before the model, labelled by their paths. */
  async loaded(paths: readonly string[], cwd?: string): Promise<Labels> {
    return labelsOf(await takeInFiles(this.#agent, paths, cwd));
  }

  /** @internal Takes in what a host's message history holds and the gate has not met. */
  catchUp(history: readonly Past[]): Promise<void> {
    return catchUp(this.#agent, history);
  }

  /** @internal Keeps `catchUp` from taking in the result with this key. */
  meet(key: string): Promise<void> {
    return meet(this.#agent, key);
  }

  /** @internal The marks that a call would leave on files. They depend on the files as they are before it runs. */
  marksOf(call: Call): Promise<Marks> {
    return sit(this.#agent, (sitting) => {
      const { taints, copies = [] } = weigh(this.#agent, requestOf(this.#agent, call), sitting).hearing.plan;
      return { taints, copies };
    });
  }

  /** @internal Leaves them, for a call that a host ran at its user's word before the gate could admit it. */
  mark(marks: Marks): Promise<void> {
    const { policy } = this.#agent.gate;
    return sit(this.#agent, ({ state, now }) => carryOut(policy, state, { ...emptyPlan(), ...marks }, now));
  }

  /** Asks to emit a phase's artefact. Only an agent in that phase may. */
  emit(phase: string, artefact: JsonObject = {}): Promise<Decision> {
    return this.admit({ tool: `${PHASE_PREFIX}${phase}`, args: artefact });
  }

  /** Starts a sub-agent that holds no more than this one. Throws `spawn_refused` if it may not start. */
  async spawn(options: ChildOptions = {}): Promise<SubAgent> {
    return new SubAgent(await childOf(this.#agent, options), options.returns);
  }

  summary(): Promise<Omit<ConversationSummary, 'updated'>> {
    return sit(this.#agent, ({ state, now }) => {
      const { updated: _, ...summary } = summaryOf(this.id, now, state.seen);
      return summary;
    });
  }

  /** The latest untrusted or private things that reached the model, oldest first. */
  steps(): Promise<Step[]> {
    return sit(this.#agent, ({ state }) => stepsAt(state, latestSteps(state, MAX_STEPS_SHOWN)));
  }

  /** Forgets it all. Call this only when the model's context is gone too. */
  async reset(): Promise<void> {
    const { gate } = this.#agent;
    gate.handles.drop(this.id);
    await resetConversation(gate.journal, this.id, gate.now());
  }

  async #failClosed(
    call: Call,
    id: string | undefined,
    work: (request: Request) => Promise<Decision>,
  ): Promise<Decision> {
    try {
      return await work(requestOf(this.#agent, call));
    } catch (cause) {
      return denialFor(this.#agent, cause, id ?? draw().id);
    }
  }
}

/** It starts with its parent's flow state, and what it reads counts for its parent too, unless its answer is typed. */
export class SubAgent extends Conversation {
  readonly #returns: Returns | undefined;

  /** @internal */
  constructor(agent: Agent, returns: Returns | undefined) {
    super(agent);
    this.#returns = Array.isArray(returns) ? [...returns] : returns;
  }

  /** A model wrote its task, so that is not the user's words and gives nothing standing. */
  override async hear(_task?: string): Promise<void> {}

  /** @internal In its history, the task stands where the user's words would. */
  override catchUp(history: readonly Past[]): Promise<void> {
    return super.catchUp(history.filter(({ kind }) => kind !== 'words'));
  }

  override async reset(): Promise<void> {
    throw new TidegateError('invalid_input', "a sub-agent cannot reset its parent's conversation");
  }

  /** Gives the answer that may go to the parent's model. Throws `answer_refused` if it is not of the declared type. */
  finish(answer: unknown): unknown {
    return answerTo(this.#returns, answer);
  }
}
