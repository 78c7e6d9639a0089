import { statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { servedFolders, servesFolders } from '../../policy/launch.ts';
import { expandHome, type ServerEntry } from '../../policy/server-entry.ts';

const PATH_ARGUMENTS = ['path', 'paths', 'source', 'destination'];

const ownFolder = (server: ServerEntry): string => resolve(('cwd' in server && server.cwd) || '');

/** The folders on a filesystem server's command line. */
export const foldersServedBy = (server: ServerEntry): string[] =>
  servedFolders(server).map((folder) => resolve(ownFolder(server), expandHome(folder)));

/** The server passes over any other. */
function existingFolder(place: string): string[] {
  try {
    const path = place.startsWith('file://') ? fileURLToPath(place) : place;
    return statSync(path).isDirectory() ? [path] : [];
  } catch {
    return [];
  }
}

function absolute(value: Json, folder: string): Json {
  if (isList(value)) return value.map((item) => absolute(item, folder));
  return typeof value !== 'string' || isAbsolute(value) || /^(?:~|[a-z]:)/i.test(value)
    ? value
    : resolve(folder, value);
}

/** Where a server's relative paths start. */
export class Folders {
  /** Undefined for the proxy's own folder. */
  start: string | undefined;
  readonly #followsRoots: boolean;
  /** Every folder that the server has been given. */
  readonly #given = new Set<string>();

  constructor(server: ServerEntry) {
    this.#followsRoots = servesFolders(server);
    this.start = ownFolder(server) === process.cwd() ? undefined : ownFolder(server);
    this.#give(foldersServedBy(server));
  }

  /** Takes in the client's answer to `roots/list`, and hands it on. */
  noteRoots(answer: JsonObject): JsonObject {
    const roots = this.#followsRoots && isList(answer.roots) ? answer.roots : [];
    this.#give(roots.flatMap((root) => (isObject(root) && typeof root.uri === 'string' ? root.uri : [])));
    return answer;
  }

  /** With several folders the server picks one for each relative path, so it is given the path that is judged. */
  settle(args: JsonObject): JsonObject {
    const { start } = this;
    if (start === undefined || this.#given.size < 2) return args;
    const paths = Object.entries(args).filter(([key]) => PATH_ARGUMENTS.includes(key));
    return { ...args, ...Object.fromEntries(paths.map(([key, value]) => [key, absolute(value, start)])) };
  }

  #give(places: readonly string[]): void {
    for (const place of places) this.#given.add(place);
    this.start = places.flatMap(existingFolder)[0] ?? this.start;
  }
}
