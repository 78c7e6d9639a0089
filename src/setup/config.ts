import { dig, isList, isObject, type Json, type JsonObject } from '../base/json.ts';
import { type ConfigPlace, clientOf } from './clients.ts';
import { JSON_SYNTAX } from './json-syntax.ts';
import { readSettings, type SettingsFile } from './settings-file.ts';
import { configError, lineAt, type Member, type Parsed, type Path, type Syntax } from './syntax.ts';
import { TOML_SYNTAX } from './toml-syntax.ts';

/** One server in a client's config, with its placeholders as written. */
export interface Entry {
  readonly name: string;
  readonly place: ConfigPlace;
  /** The keys that lead to it. */
  readonly path: Path;
  /** The folder that it is confined to, in a file that lists several. */
  readonly project: string | undefined;
  readonly line: number;
  readonly command: string | undefined;
  readonly args: readonly string[];
  readonly url: string | undefined;
  /** As written. */
  readonly enabled: boolean;
  /** Its client starts it, as some do whatever the entry says. */
  readonly loaded: boolean;
  readonly fields: JsonObject;
  member(key: string): Member | undefined;
}

export interface Config {
  readonly place: ConfigPlace;
  readonly file: SettingsFile;
  readonly syntax: Syntax;
  readonly entries: readonly Entry[];
  /** It has a list of servers, even an empty one. */
  readonly listsServers: boolean;
}

export const URL_KEYS = ['httpUrl', 'url', 'serverUrl'] as const;

const MOST_SERVERS = 1000;

const TABLES: readonly Path[] = [['mcpServers'], ['mcp_servers'], ['servers'], ['mcp', 'servers']];

const switchAt = ({ client }: ConfigPlace, fields: JsonObject, key: string): Json | undefined =>
  client === undefined || clientOf(client)?.switches?.includes(key) ? fields[key] : undefined;

function tablesIn(data: JsonObject): Path[] {
  const projects = isObject(data.projects) ? Object.keys(data.projects) : [];
  const paths = [...TABLES, ...projects.map((folder) => ['projects', folder, 'mcpServers'])];
  return paths.filter((path) => (dig(data, ...path) ?? null) !== null);
}

function parseText(syntax: Syntax, { text, path }: SettingsFile): Parsed {
  try {
    return syntax.parse(text, path);
  } catch (cause) {
    throw cause instanceof RangeError ? configError(path, 'is nested too deeply.') : cause;
  }
}

export function parseConfig(place: ConfigPlace, file: SettingsFile): Config {
  const syntax = /\.toml$/i.test(place.path) ? TOML_SYNTAX : JSON_SYNTAX;
  const { data, member } = parseText(syntax, file);
  // A TOML table has no place of its own, so its first keys stand for it.
  const lineOf = (path: Path, keys: readonly string[] = []): number => {
    const paths = [path, ...keys.slice(0, 8).map((key) => [...path, key])];
    return lineAt(file.text, paths.map(member).find(Boolean)?.start ?? 0);
  };
  const fault = (path: Path, problem: string): Error =>
    configError(`${place.path}:${lineOf(path)}`, `${path.join('.')} ${problem}.`);
  if (!isObject(data)) throw configError(`${place.path}:1`, 'is not a mapping of settings.');

  const entryAt = (path: Path, name: string): Entry => {
    const fields = dig(data, ...path);
    if (!isObject(fields)) throw fault(path, 'must be a mapping');
    const textAt = (key: string): string | undefined => {
      const value = fields[key] ?? undefined;
      if (value !== undefined && typeof value !== 'string') throw fault([...path, key], 'must be text');
      return value || undefined;
    };
    const { args = [] } = fields;
    if (!isList(args) || !args.every((word) => typeof word === 'string')) {
      throw fault([...path, 'args'], 'must be a list of quoted words');
    }
    for (const key of ['env', 'headers', 'http_headers']) {
      const texts = fields[key] ?? {};
      const isText = (value: Json): boolean => typeof value !== 'object' || value === null;
      if (!isObject(texts) || !Object.values(texts).every(isText))
        throw fault([...path, key], 'must map names to text');
    }
    for (const key of ['type', 'bearer_token_env_var']) textAt(key);
    return {
      name,
      place,
      path,
      project: path[0] === 'projects' ? path[1] : undefined,
      line: lineOf(path, Object.keys(fields)),
      command: textAt('command'),
      args,
      url: URL_KEYS.map(textAt).find(Boolean),
      enabled: fields.enabled !== false && fields.disabled !== true,
      loaded: switchAt(place, fields, 'enabled') !== false && switchAt(place, fields, 'disabled') !== true,
      fields,
      member: (key) => member([...path, key]),
    };
  };

  const tables = tablesIn(data);
  const paths = tables.flatMap((table) => {
    const servers = dig(data, ...table);
    if (!isObject(servers)) throw fault(table, 'must map names to servers');
    // Some people write a comment as an entry, such as "//": "text".
    const names = Object.keys(servers).filter((name) => !(/^[/_$#]/.test(name) && typeof servers[name] === 'string'));
    return names.map((name) => [...table, name]);
  });
  if (paths.length > MOST_SERVERS) throw configError(place.path, `lists more than ${MOST_SERVERS} servers.`);
  const entries = paths.map((path) => entryAt(path, path.at(-1) as string));
  return { place, file, syntax, entries, listsServers: tables.length > 0 };
}

export function readConfig(place: ConfigPlace): Config {
  const file = readSettings(place.path);
  if (!file.bytes) throw configError(place.path, 'no such file.');
  return parseConfig(place, file);
}

/** A config that the user has named, which must therefore list servers. */
export function readClientConfig(place: ConfigPlace, spelt = place.path): Config {
  const config = readConfig(place);
  if (config.listsServers) return config;
  throw configError(spelt, 'is no client config: it has no mcpServers, servers or mcp_servers.');
}

/** Whether the client's own filters leave this tool to the model. */
export function offers({ place, fields }: Entry, tool: string): boolean {
  const only = switchAt(place, fields, 'enabled_tools') ?? switchAt(place, fields, 'includeTools');
  const except = switchAt(place, fields, 'disabled_tools') ?? switchAt(place, fields, 'excludeTools');
  return (!isList(only) || only.includes(tool)) && !(isList(except) && except.includes(tool));
}

export const variablesOf = ({ fields }: Entry): JsonObject => (isObject(fields.env) ? fields.env : {});

/** An entry's variables or headers. */
export const textsAt = ({ fields }: Entry, key: string, fill = (text: string) => text): Record<string, string> =>
  Object.fromEntries(Object.entries(fields[key] ?? {}).map(([name, text]) => [name, fill(String(text))]));
