import { TidegateError } from '../base/errors.ts';
import { isObject, type JsonObject, snapshot } from '../base/json.ts';
import { CLEAN, join, joinAll, type Label, taintOfProvenance } from '../kernel/labels.ts';
import { actionOf } from '../machine/vocabulary.ts';
import type { ToolScope } from '../policy/policy.ts';
import { Scene, type Surroundings } from '../resolve/analysed-call.ts';
import { PHASE_PREFIX } from '../resolve/tool.ts';
import { inScope } from '../spawn/scope.ts';
import { actionHash } from '../tokens/grant.ts';
import type { Need, Wallet } from './capabilities/wallet.ts';
import type { Ask, Call } from './contract.ts';
import type { Gate } from './gate.ts';

/** Who is calling, and with what authority. */
export interface Agent {
  readonly gate: Gate;
  readonly conversation: string;
  readonly subject: string;
  readonly wallet: Wallet;
  /** Its own scope and those of its ancestors: a call must pass them all. */
  readonly scopes: readonly ToolScope[];
  readonly phase: string | undefined;
  readonly surroundings: Surroundings;
  readonly branches: readonly string[];
  readonly ask: Ask | undefined;
}

/** A call, copied once and worked out. Nothing reads the caller's object after this. */
export interface Request {
  readonly tool: string;
  readonly server: string | undefined;
  readonly args: JsonObject;
  readonly scene: Scene;
  readonly object: string;
  readonly right: string;
  readonly action: string;
  /** The labels that the caller stated, which the machine always sees. */
  readonly stated: Label;
  /** Those, and the labels of handles written in the arguments. */
  readonly carried: Label;
  readonly confirmation: unknown;
  /** Pairs the call with its result. */
  readonly key: string;
  readonly holdsResult: boolean;
}

const MAX_NAME = 512;
const MAX_LABELS = 1000;

export function checkName(name: unknown, what: string): string {
  if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME && !/[\p{Cc}\p{Cs}]/u.test(name)) return name;
  throw new TidegateError(
    'invalid_input',
    `${what} must be text of 1 to ${MAX_NAME} characters, with no control characters`,
  );
}

export function checkNames(names: unknown, what: string): readonly string[] {
  if (Array.isArray(names) && names.length <= MAX_LABELS)
    return names.map((name) => checkName(name, `each of ${what}`));
  throw new TidegateError('invalid_input', `${what} must be a list of at most ${MAX_LABELS} names`);
}

/** A misspelt option must not leave a limit unset. */
export function checkOptions(what: string, options: unknown, known: readonly string[]): void {
  const stray = isObject(options) ? Object.keys(options).find((key) => !known.includes(key)) : undefined;
  if (isObject(options) && stray === undefined) return;
  const fault = stray === undefined ? 'takes an object of options' : `has no option ${JSON.stringify(stray)}`;
  throw new TidegateError('invalid_input', `${what} ${fault}; the options are ${known.join(', ')}`);
}

export function statedBy({ gate, conversation }: Agent, uses: unknown, provenance: unknown): Label {
  if (uses === undefined && provenance === undefined) return CLEAN;
  return joinAll(gate.policy, [
    gate.handles.join(conversation, checkNames(uses ?? [], 'uses')),
    ...checkNames(provenance ?? [], 'provenance').map((name) => taintOfProvenance(gate.policy, name)),
  ]);
}

export function requestOf(agent: Agent, call: Call): Request {
  const { gate, subject } = agent;
  if (!isObject(call)) throw new TidegateError('invalid_input', 'a call must be an object with a tool and args');
  const {
    tool: name,
    server: serverName,
    args: given,
    cwd,
    uses,
    provenance,
    confirmation,
    hints,
    sandboxed,
    id,
    holdsResult,
  } = call as Call;
  const tool = checkName(name, 'tool');
  const server = serverName === undefined ? undefined : checkName(serverName, 'server');
  if (cwd !== undefined && typeof cwd !== 'string') throw new TidegateError('invalid_input', 'cwd must be a path');
  const copy = snapshot(given ?? {}, 'args');
  if (!isObject(copy)) throw new TidegateError('invalid_input', 'args must be an object');
  const { args, taint } = gate.handles.expand(agent.conversation, copy);
  const stated = statedBy(agent, uses, provenance);
  const scene = new Scene(agent.surroundings, { tool, server, args, cwd, hints, sandboxed });
  const { object, right } = actionOf(scene.tool.name, scene.tool.row);
  const action = actionHash({ subject, right, object, tool, server, cwd, args });
  return {
    tool,
    server,
    args,
    scene,
    object,
    right,
    action,
    stated,
    carried: join(gate.policy, stated, taint),
    confirmation,
    key: typeof id === 'string' && id !== '' ? `${tool} ${id}` : action,
    holdsResult: holdsResult === true,
  };
}

function holds({ scopes, phase }: Agent, tool: string, server: string | undefined): boolean {
  if (server === undefined && tool.startsWith(PHASE_PREFIX))
    return phase !== undefined && tool === PHASE_PREFIX + phase;
  return scopes.every((scope) => inScope(scope, tool, server));
}

export function needOf(agent: Agent, { scene, server, object, right }: Request, now: number): Need {
  const { name, row, view, through } = scene.tool;
  const held =
    !row.deny &&
    holds(agent, name, server) &&
    through.every((tool) => !tool.row.deny && holds(agent, tool.name, server));
  const { resolve } = scene.locator;
  return {
    subject: agent.subject,
    object,
    right,
    args: view,
    resolve,
    now,
    issue: held ? { scope: row.scope } : undefined,
  };
}
