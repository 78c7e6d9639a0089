import { randomUUID } from 'node:crypto';
import { TidegateError } from '../base/errors.ts';
import { defaultHome } from '../base/home.ts';
import { ownCodeNear } from '../base/own-code.ts';
import type { Bundle, EvaluatorName, Machine } from '../machine/bundle.ts';
import { createMachine } from '../machine/machine.ts';
import { DEFAULT_SUBJECT } from '../machine/vocabulary.ts';
import type { Policy, ToolScope } from '../policy/policy.ts';
import type { Surroundings } from '../resolve/analysed-call.ts';
import { diskAt } from '../resolve/disk.ts';
import { FileMap } from '../resolve/files/file-map.ts';
import { checkSpawn, type SpawnCheck, type SpawnTool } from '../spawn/check.ts';
import { describeSpawn, spawnWarnings } from '../spawn/describe.ts';
import type { Store } from '../store/store.ts';
import { checkName, checkOptions } from './agent.ts';
import { Approvals } from './approvals.ts';
import { Capabilities } from './capabilities/capabilities.ts';
import type { Authority } from './capabilities/inherited.ts';
import { Wallet } from './capabilities/wallet.ts';
import type { Ask } from './contract.ts';
import { Conversation } from './conversation.ts';
import { type ConversationSummary, listConversations } from './conversations.ts';
import { Handles } from './handles.ts';
import type { Keys } from './keys/keys.ts';
import { AuditLog } from './log/audit-log.ts';
import { Journal } from './log/journal.ts';
import { Memory } from './memory.ts';
import { scopeOf } from './spawn/child.ts';
import { recordSpawn } from './spawn/manifests.ts';

export interface GateParts {
  readonly policy: Policy;
  readonly store: Store;
  readonly keys: Keys;
  readonly home?: string | undefined;
  readonly cwd?: string | undefined;
  /** What calls may see of this machine's files, from a working folder. Default: all of them. */
  readonly diskAt?: ((cwd: string) => Surroundings['disk']) | undefined;
  readonly evaluator?: EvaluatorName | undefined;
  readonly clock?: (() => number) | undefined;
  /** What the process that started this one handed down. No conversation can hold more. */
  readonly authority?: Authority | undefined;
  readonly onWarning?: ((warning: string) => void) | undefined;
}

export interface ConversationOptions {
  /** The same id gives the same state. It must come from the host, never from the model. Default: a new one. */
  readonly id?: string | undefined;
  readonly ask?: Ask | undefined;
  /** One of the policy's agents, whose scope and phase it takes. */
  readonly role?: string | undefined;
  readonly phase?: string | undefined;
  readonly scope?: Partial<ToolScope> | undefined;
  readonly subject?: string | undefined;
  /** Its capabilities. Left out, the gate issues one for each tool in its scope. */
  readonly tokens?: readonly string[] | undefined;
  /** Its workspace, unless the policy names one. */
  readonly cwd?: string | undefined;
}

const SWEEP_EVERY_MS = 10 * 60_000;
const MAX_WORKSPACES = 256;

/** One policy, with the keys, state and log that its decisions rest on. */
export class Gate {
  readonly approvals: Approvals;
  readonly memory: Memory;
  readonly capabilities: Capabilities;
  readonly audit: AuditLog;
  /** @internal */ readonly policy: Policy;
  /** @internal */ readonly store: Store;
  /** @internal */ readonly keys: Keys;
  /** @internal */ readonly journal: Journal;
  /** @internal */ readonly handles: Handles;
  /** @internal */ readonly home: string | undefined;
  /** @internal */ readonly now: () => number;
  /** @internal What is stored is keyed by this. In memory nothing is stored, so nothing needs hiding. */
  readonly hash: (text: string) => string;
  /** @internal Told what the machine saw for an allow, which is stored nowhere. A remote store may tell it twice. */
  onAllow: ((id: string, bundle: Bundle) => void) | undefined;
  readonly #parts: GateParts;
  readonly #surroundings = new Map<string, Surroundings>();
  /** Verifying tokens is costly, so conversations that are given one frozen list share the work. */
  readonly #wallets = new WeakMap<readonly string[], Wallet>();
  readonly #warned = new Set<string>();
  readonly #sweeper: NodeJS.Timeout;
  #inherited: Wallet | undefined;
  #machine: Machine | undefined;

  /** @internal */
  constructor(parts: GateParts) {
    const { policy, store, keys, home, clock: now = Date.now } = parts;
    this.#parts = parts;
    this.policy = policy;
    this.store = store;
    this.keys = keys;
    this.home = home;
    this.now = now;
    this.hash = store.durable ? keys.fingerprint : (text) => text;
    if (parts.evaluator !== undefined) this.#machine = createMachine(policy, parts.evaluator);
    const journal = new Journal({
      store,
      signer: keys.gate,
      home,
      digests: () => ({ policy: policy.digest, machine: this.machine.digest }),
    });
    this.journal = journal;
    this.handles = new Handles(policy);
    this.approvals = new Approvals(journal, keys, now);
    this.memory = new Memory(journal, now);
    this.capabilities = new Capabilities({ journal, keys, policy, now });
    this.audit = new AuditLog(journal);
    this.#sweeper = sweepWhileInUse(new WeakRef(this));
  }

  /** @internal Compiled at first use: most hook events decide nothing. */
  get machine(): Machine {
    this.#machine ??= createMachine(this.policy);
    return this.#machine;
  }

  conversation(options: ConversationOptions = {}): Conversation {
    checkOptions('conversation', options, ['id', 'ask', 'role', 'phase', 'scope', 'subject', 'tokens', 'cwd']);
    const { id = randomUUID(), subject = DEFAULT_SUBJECT, role, scope, tokens, ask, cwd } = options;
    const declared = role === undefined ? undefined : this.policy.agents.find((agent) => agent.role === role);
    if (role !== undefined && !declared)
      throw new TidegateError('invalid_input', `the policy declares no agent with the role ${JSON.stringify(role)}`);
    const phase = declared?.phase ?? options.phase;
    if (phase !== undefined && !this.policy.phases.includes(phase)) {
      throw new TidegateError(
        'invalid_input',
        `${JSON.stringify(phase)} is not a phase; the phases are ${this.policy.phases.join(', ')}`,
      );
    }
    const scopes = [this.#parts.authority?.scope, declared, scope === undefined ? scope : scopeOf(scope)];
    return new Conversation({
      gate: this,
      conversation: checkName(id, "a conversation's id"),
      subject: checkName(subject, 'subject'),
      wallet: this.#walletOf(tokens),
      scopes: scopes.filter((each) => each !== undefined),
      phase,
      surroundings: this.#surroundingsOf(cwd ?? this.#parts.cwd ?? process.cwd()),
      branches: [],
      ask,
    });
  }

  /** Every conversation with stored state, the latest first. */
  conversations(): Promise<ConversationSummary[]> {
    return listConversations(this.journal);
  }

  /** Applies the Rule of Two and records it. Throws `spawn_refused`. Pass `guarded: false` if any call can go round the gate. */
  async checkSpawn(
    tools: readonly SpawnTool[],
    { role, guarded = true }: { readonly role?: string | undefined; readonly guarded?: boolean | undefined } = {},
  ): Promise<SpawnCheck> {
    const check = checkSpawn(this.policy, { tools, role, guarded });
    await recordSpawn(this, check);
    return this.#enforce(check);
  }

  /** @internal As `checkSpawn`, for callers that cannot wait: it refuses at once, and gives what to await before a call. */
  startGuarded(tools: readonly SpawnTool[]): () => Promise<unknown> {
    const check = checkSpawn(this.policy, { tools, guarded: true });
    let recorded: Promise<unknown> | undefined;
    const record = (): Promise<unknown> => {
      recorded ??= recordSpawn(this, check).catch((cause) => {
        recorded = undefined;
        throw cause;
      });
      return recorded;
    };
    // A failure here is met again by the first call, which tries anew.
    record().catch(() => undefined);
    this.#enforce(check);
    return record;
  }

  /** @internal Tells the operator, once. */
  warn(warning: string): void {
    if (!this.#warned.has(warning)) this.#parts.onWarning?.(warning);
    this.#warned.add(warning);
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await this.store.close();
  }

  #enforce(check: SpawnCheck): SpawnCheck {
    if (check.decision === 'refused') throw new TidegateError('spawn_refused', describeSpawn(check));
    for (const warning of spawnWarnings(check)) this.warn(warning);
    return check;
  }

  #walletOf(tokens: readonly string[] | undefined): Wallet {
    if (tokens !== undefined) {
      const wallet = this.#wallets.get(tokens) ?? Wallet.fromTokens(tokens ?? [], this.keys);
      if (Array.isArray(tokens) && Object.isFrozen(tokens)) this.#wallets.set(tokens, wallet);
      return wallet;
    }
    const inherited = this.#parts.authority?.tokens;
    this.#inherited ??= inherited ? Wallet.fromTokens(inherited, this.keys) : Wallet.selfIssued();
    return this.#inherited;
  }

  #surroundingsOf(cwd: string): Surroundings {
    let surroundings = this.#surroundings.get(cwd);
    if (!surroundings) {
      const disk = (this.#parts.diskAt ?? diskAt)(cwd);
      const homes = [defaultHome(), ...(this.home === undefined ? [] : [this.home])];
      surroundings = { policy: this.policy, disk, files: new FileMap(this.policy, disk, homes, ownCodeNear) };
      if (this.#surroundings.size >= MAX_WORKSPACES) this.#surroundings.clear();
      this.#surroundings.set(cwd, surroundings);
    }
    return surroundings;
  }
}

/** Drops expired questions and grants now and then, without keeping the process or an abandoned gate alive. */
function sweepWhileInUse(held: WeakRef<Gate>): NodeJS.Timeout {
  const timer = setInterval(() => {
    const gate = held.deref();
    if (gate) gate.store.sweep(gate.now()).catch(() => undefined);
    else clearInterval(timer);
  }, SWEEP_EVERY_MS);
  return timer.unref();
}
