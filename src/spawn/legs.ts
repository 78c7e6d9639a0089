import type { Policy, Row, Tag, Tool } from '../policy/policy.ts';
import { findTool, LEGS } from '../policy/rows.ts';
import { fullName } from './scope.ts';

export type Leg = (typeof LEGS)[number];

/** A tool's name, or a server's tool with the tags that its annotations state outright. */
export type SpawnTool =
  string | { readonly name: string; readonly server?: string | undefined; readonly hints?: readonly Tag[] | undefined };

export type HoldOutReason = 'outer-envelope' | 'undeclared-tool';

/** One bit for each of `LEGS`, in order. */
export type LegSet = number;

export const ALL_LEGS: LegSet = 0b111;

export const legsIn = (set: LegSet): Leg[] => LEGS.filter((_, bit) => set & (1 << bit));

function setOf(tags: readonly Tag[]): LegSet {
  const has = (tag: Tag): number => Number(tags.includes(tag));
  return has('private_data') | has('secret') | (has('untrusted_input') << 1) | (has('external_comm') << 2);
}

const setOfRow = (row: Row): LegSet => setOf(row.tags) | setOf(row.addedTags);

/** Before any call is made, every case is possible, and a dispatcher can reach any tool. */
function setOfTool(tool: Tool): LegSet {
  if (tool.dispatch) return ALL_LEGS;
  return tool.cases.reduce((set, { row }) => set | setOfRow(row), setOfRow(tool.row));
}

export interface Assessment {
  readonly name: string;
  /** All three for an undeclared tool. */
  readonly legs: LegSet;
  readonly heldOut: HoldOutReason | undefined;
}

function legsOn(policy: Policy, name: string, server: string | undefined): LegSet | undefined {
  const found = findTool(policy, name, server);
  return found && found.row.detail !== 'undeclared' ? setOfTool(found) : undefined;
}

/** The declared tools that a name in a list stands for: `server.tool`, or a bare name on every server. */
export function toolsNamed(policy: Policy, name: string): Tool[] {
  const { byName, servers } = indexOf(policy);
  const onServers = servers.flatMap((server) =>
    name.startsWith(`${server}.`) ? (findTool(policy, name.slice(server.length + 1), server) ?? []) : [],
  );
  return [...(byName.get(name) ?? []), ...onServers].filter(({ row }) => row.detail !== 'undeclared');
}

interface Index {
  readonly byName: ReadonlyMap<string, readonly Tool[]>;
  readonly servers: readonly string[];
  /** Declared names that have been asked about. */
  readonly legs: Map<string, LegSet>;
}

const indexes = new WeakMap<Policy, Index>();

function indexOf(policy: Policy): Index {
  const known = indexes.get(policy);
  if (known) return known;
  const byName = new Map<string, Tool[]>();
  for (const tool of policy.tools) byName.set(tool.name, [...(byName.get(tool.name) ?? []), tool]);
  const servers = new Set([...Object.keys(policy.servers), ...policy.tools.flatMap(({ server }) => server ?? [])]);
  const index = { byName, servers: [...servers], legs: new Map() };
  indexes.set(policy, index);
  return index;
}

function legsOfName(policy: Policy, name: string): LegSet | undefined {
  const { legs } = indexOf(policy);
  const known = legs.get(name);
  if (known !== undefined) return known;
  const tools = toolsNamed(policy, name);
  if (tools.length === 0) return undefined;
  const set = tools.reduce((joined, tool) => joined | setOfTool(tool), 0);
  legs.set(name, set);
  return set;
}

export function assess(policy: Policy, tool: SpawnTool): Assessment {
  const { name, server, hints } = typeof tool === 'string' ? { name: tool } : tool;
  const declared = server === undefined ? legsOfName(policy, name) : legsOn(policy, name, server);
  // A server chooses its own tools' names, so only a name that the caller lists can describe a whole CLI.
  const envelope = server === undefined && name.startsWith('adapter.');
  return {
    name: fullName(name, server),
    legs: declared === undefined ? ALL_LEGS : declared | (hints ? setOf(hints) : 0),
    heldOut: envelope ? 'outer-envelope' : declared === undefined ? 'undeclared-tool' : undefined,
  };
}

export interface Fold {
  /** The legs that some tool brings. */
  readonly triggered: readonly Leg[];
  /** The tools that bring each leg. */
  readonly legs: Readonly<Record<Leg, readonly string[]>>;
  /** With all three legs, every tool that brings one. Otherwise empty. */
  readonly offending: readonly string[];
  /** With all three legs, the fewest tools whose removal leaves two. Otherwise empty. */
  readonly drop: readonly string[];
}

export function fold(tools: ReadonlyMap<string, LegSet>): Fold {
  const legs: Record<Leg, string[]> = { private_data: [], untrusted_input: [], external_comm: [] };
  const bringing: string[] = [];
  for (const [name, set] of tools) {
    if (set & 0b001) legs.private_data.push(name);
    if (set & 0b010) legs.untrusted_input.push(name);
    if (set & 0b100) legs.external_comm.push(name);
    if (set) bringing.push(name);
  }
  const triggered = LEGS.filter((leg) => legs[leg].length > 0);
  if (triggered.length < LEGS.length) return { triggered, legs, offending: [], drop: [] };
  // A leg goes only with the last tool that brings it, so the shortest list is the exact minimum.
  const drop = Object.values(legs).reduce((fewest, names) => (names.length <= fewest.length ? names : fewest));
  return { triggered, legs, offending: bringing, drop };
}
