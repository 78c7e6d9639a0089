import { posix } from 'node:path';
import { isUnder } from '../../values/path.ts';
import { below } from '../shell/disk.ts';
import type { ShellContext } from '../shell/effects.ts';
import { type FilePatterns, folded } from './file-patterns.ts';

const MAX_FOLDERS = 100_000;

/** A path as a pattern knows it, and where it really is. */
export interface NamedPath {
  readonly name: string;
  readonly real: string;
}

/** Finds the files that a list of patterns covers, and so the other names that links give them. */
export class FileSearch {
  readonly files: NamedPath[] = [];
  readonly links: (NamedPath & { readonly key: string })[] = [];
  /** The folder at which the search gave up, if it did. */
  stoppedAt: string | undefined;
  readonly #disk: ShellContext;
  readonly #patterns: FilePatterns;
  readonly #skips: (path: string) => boolean;
  readonly #hardLinks = new Map<string, string[]>();
  readonly #searched = new Set<string>();

  constructor(disk: ShellContext, patterns: FilePatterns, skips: (path: string) => boolean) {
    this.#disk = disk;
    this.#patterns = patterns;
    this.#skips = skips;
  }

  /** Follows one name to where it leads. */
  follow(name: string): string | undefined {
    const real = this.#disk.resolve(name, this.#disk.cwd);
    if (real !== undefined && real !== name) this.links.push({ name, real, key: folded(real) });
    return real;
  }

  /** Takes a file or folder that is kept elsewhere for one at its usual place. */
  alias(name: string, place: string): void {
    const real = this.#disk.resolve(place, this.#disk.cwd);
    if (real === undefined) return;
    this.links.push({ name, real, key: folded(real) });
    this.add({ name, real });
    this.search(name, 1, real);
  }

  /** Goes where the patterns lead, and `depth` levels into a folder that they cover. With no limit, it goes everywhere. */
  search(start: string, depth: number, at = this.follow(start) ?? start): void {
    const everywhere = depth === Number.POSITIVE_INFINITY;
    const queue = [{ name: start, real: at, left: depth, passed: [] as string[] }];
    for (const folder of queue) {
      const key = `${folder.name}\0${folder.real}`;
      if (this.#searched.has(key)) continue;
      if (this.#searched.add(key).size > MAX_FOLDERS) {
        this.stoppedAt = start;
        return;
      }
      const isInCovered = this.#patterns.covers(folder.name);
      for (const entry of this.#disk.entries(folder.real) ?? []) {
        const [name, isLink] = [below(folder.name, entry.name), entry.isSymbolicLink()];
        const covered = (isInCovered || this.#patterns.mayEndIn(entry.name)) && this.#patterns.covers(name);
        const mayHold = entry.isDirectory() || isLink;
        if (!covered && !(mayHold && ((everywhere && !isLink) || this.#patterns.leadsTo(name, false)))) continue;
        if (mayHold && this.#skips(name)) continue;
        const real = isLink ? this.follow(name) : below(folder.real, entry.name);
        if (real === undefined || folder.passed.includes(real)) continue;
        if (covered && !entry.isDirectory()) this.add({ name, real });
        const left = folder.left - Number(covered);
        if (mayHold && left >= 0)
          queue.push({ name, real, left, passed: isLink ? [...folder.passed, real] : folder.passed });
      }
    }
  }

  add(file: NamedPath): void {
    const status = this.#disk.status(file.real);
    if (status) this.files.push(file);
    if (status?.isShared) this.#hardLinks.set(status.id, [...(this.#hardLinks.get(status.id) ?? []), file.name]);
  }

  /** The path itself, and each name by which a link that was found reaches it. */
  namesOf(path: string): string[] {
    const hard = this.#hardLinks.size > 0 ? this.#hardLinks.get(this.#disk.status(path)?.id ?? '') : undefined;
    const key = folded(path);
    const soft = this.links.filter((link) => isUnder(key, link.key));
    return [path, ...soft.map((link) => posix.join(link.name, key.slice(link.key.length))), ...(hard ?? [])];
  }
}
