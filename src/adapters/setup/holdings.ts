import { resolve } from 'node:path';
import { own } from '../../base/json.ts';
import { packForLaunch } from '../../policy/launch.ts';
import { loadPolicy } from '../../policy/load.ts';
import type { Policy, Tool } from '../../policy/policy.ts';
import { findTool } from '../../policy/rows.ts';
import { checkSpawn, gateSuffices, type SpawnCheck } from '../../spawn/check.ts';
import { ANY_TOOL } from '../../spawn/roles.ts';
import { namedConfig } from './clients.ts';
import { type Entry, offers, readConfig } from './config.ts';
import { expand, folderOf, type Surroundings } from './placeholders.ts';
import { type ProxyCall, proxyCallOf } from './proxy-call.ts';

export interface HoldingOptions extends Surroundings {
  readonly home: string;
  /** The operator's policy files. */
  readonly policy: readonly string[];
}

/** What one server gives its client, as far as can be told without starting it. */
export interface Holding {
  readonly entry: Entry;
  /** The name that its policy knows it by. */
  readonly server: string;
  readonly packs: readonly string[];
  readonly proxied: boolean;
  readonly policy: Policy;
  /** Its declared tools. `*` stands for those that have no row of their own. */
  readonly tools: readonly string[];
}

function declaredTools(policy: Policy, server: string, hasPack: boolean): string[] {
  const rows = policy.tools.filter(({ origin }) => !origin.startsWith('packs/base.yaml'));
  const dotted = ({ name }: Tool): boolean => name.startsWith(`${server}.`);
  const here = [
    ...rows.filter((tool) => tool.server === server).map(({ name }) => name),
    ...rows
      .filter((tool) => tool.server === undefined && dotted(tool))
      .map(({ name }) => name.slice(server.length + 1)),
  ];
  if (hasPack) return here;
  // A row that names no server could be about any server whose tools are not known.
  const anywhere = rows.filter((tool) => tool.server === undefined && !dotted(tool)).map(({ name }) => name);
  const whole = here.length === 0 || own(policy.servers, server) !== undefined;
  return [...here, ...anywhere, ...(whole ? [ANY_TOOL] : [])];
}

function holding(entry: Entry, options: HoldingOptions, call?: ProxyCall, files: readonly string[] = []): Holding {
  const server = call?.name ?? entry.name;
  const packs = call?.packs.length ? call.packs : [packForLaunch(call?.launch ?? entry) ?? []].flat();
  const policy = loadPolicy({
    policy: [...options.policy, ...files.filter((file) => !options.policy.some((named) => resolve(named) === file))],
    packs: packs.map((pack) => ({ pack, server })),
    cwd: options.cwd,
    home: options.home,
  });
  const tools = declaredTools(policy, server, packs.length > 0).filter(
    (name) => name === ANY_TOOL || offers(entry, name),
  );
  return { entry, server, packs, proxied: call !== undefined, policy, tools: [...new Set(tools)] };
}

/** One holding for an entry, or several where it is a proxy for a file of servers. */
export function holdingsOf(entry: Entry, options: HoldingOptions): Holding[] {
  const call = proxyCallOf(entry);
  if (!call) return [holding(entry, options)];
  const locate = (path: string): string => resolve(folderOf(entry, options), expand(path, entry, options));
  const files = call.policies.map(locate);
  if (call.config === undefined) return [holding(entry, options, call, files)];
  const { entries } = readConfig(namedConfig(locate(call.config), options.env));
  return entries
    .filter(({ enabled }) => enabled)
    .map((inner) => holding(inner, options, { ...call, name: inner.name, packs: [], launch: inner }, files));
}

/** The Rule of Two for a client that holds all these servers. `policy` gives the mode. */
export function checkHoldings(policy: Policy, holdings: readonly Holding[], role: string): SpawnCheck {
  const rows = holdings.flatMap((held) =>
    held.tools.flatMap((name) => {
      const found = findTool(held.policy, name, held.server);
      return found ? { ...found, name, server: held.entry.name } : [];
    }),
  );
  const tools = holdings.flatMap(({ tools, entry }) => tools.map((name) => ({ name, server: entry.name })));
  const guarded = holdings.every((held) => held.proxied && gateSuffices(held.policy));
  return checkSpawn({ ...policy, tools: rows, servers: {} }, { tools, guarded, role });
}

/** The sets of servers that one conversation can hold: those for every folder, with each project's own added. */
export function sessionsOf(entries: readonly Entry[]): { project: string | undefined; entries: Entry[] }[] {
  const enabled = entries.filter((entry) => entry.enabled);
  const everywhere = enabled.filter(({ project }) => project === undefined);
  return [...new Set([undefined, ...enabled.map(({ project }) => project)])].map((project) => {
    const held = [...everywhere, ...enabled.filter((entry) => entry.project === project)];
    return { project, entries: [...new Map(held.map((entry) => [entry.name, entry])).values()] };
  });
}
