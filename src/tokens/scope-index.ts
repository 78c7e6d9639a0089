import type { Json } from '../base/json.ts';
import { type Constraints, hostOf } from '../values/constraint.ts';
import type { PathResolver } from '../values/path.ts';
import { select } from '../values/select.ts';
import { foldersOf, valuesOf } from './scope.ts';

type Test = 'value' | 'host' | 'folder';

/** A test that a call must pass, as the keys of which its argument must give one. */
interface Anchor {
  readonly test: Test;
  readonly path: string;
  readonly keys: readonly Json[];
}

interface Bucket<T> {
  readonly test: Test;
  readonly path: string;
  readonly byKey: Map<Json, T[]>;
}

function anchorsOf(scope: Constraints): Anchor[] {
  return Object.entries(scope).flatMap(([path, constraint]) => {
    if (constraint.present === false) return [];
    const hosts = constraint.host?.map((pattern) => pattern.toLowerCase());
    const keysBy = { value: valuesOf(constraint), host: hosts, folder: foldersOf(constraint) };
    return Object.entries(keysBy).flatMap(([test, keys]) => (keys ? { test: test as Test, path, keys } : []));
  });
}

function patternsCovering(host: string): string[] {
  const patterns = [host];
  for (let dot = host.indexOf('.'); dot >= 0; dot = host.indexOf('.', dot + 1)) patterns.push(`*${host.slice(dot)}`);
  return patterns;
}

function foldersCovering(path: string): string[] {
  const folders = [path];
  for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
    folders.push(path.slice(0, folders.length === 1 ? slash + 1 : slash));
  }
  return folders;
}

function keysOf(test: Test, value: Json, resolve: PathResolver): Json[] {
  if (test === 'value') return [value];
  if (typeof value !== 'string') return [];
  const resolved = test === 'host' ? hostOf(value) : resolve(value);
  if (resolved === undefined) return [];
  return test === 'host' ? patternsCovering(resolved) : foldersCovering(resolved);
}

/** Finds the few of many scoped things that a call could fit. It only rules out: the scopes must still be run. */
export class ScopeIndex<T> {
  readonly #unanchored: T[] = [];
  readonly #buckets = new Map<string, Bucket<T>>();
  readonly #underFolders: T[] = [];

  /** Files it under whichever of its tests the fewest others share. */
  add(item: T, scopes: readonly Constraints[]): void {
    const [anchor] = scopes.flatMap(anchorsOf).sort((left, right) => this.#crowd(left) - this.#crowd(right));
    if (!anchor) {
      this.#unanchored.push(item);
      return;
    }
    const { test, path, keys } = anchor;
    const bucket = this.#buckets.get(`${test} ${path}`) ?? { test, path, byKey: new Map() };
    this.#buckets.set(`${test} ${path}`, bucket);
    for (const key of keys) {
      const items = bucket.byKey.get(key) ?? [];
      items.push(item);
      bucket.byKey.set(key, items);
    }
    if (test === 'folder') this.#underFolders.push(item);
  }

  #crowd({ test, path, keys }: Anchor): number {
    const byKey = this.#buckets.get(`${test} ${path}`)?.byKey;
    return Math.max(...keys.map((key) => byKey?.get(key)?.length ?? 0));
  }

  /** Lists that between them hold everything that fits, the likeliest first, each in the order of adding. */
  candidates(args: Json, resolve: PathResolver): (readonly T[])[] {
    const lists: T[][] = [];
    for (const { test, path, byKey } of this.#buckets.values()) {
      // Every value at the path must pass, so the first is enough to rule out.
      for (const key of keysOf(test, select(args, path)[0] ?? null, resolve)) {
        const items = byKey.get(key);
        if (items) lists.push(items);
      }
    }
    // A folder may be a link to anywhere, so its spelling rules nothing out.
    lists.push(this.#unanchored, this.#underFolders);
    return lists;
  }
}
