import type { Policy } from '../policy/policy.ts';
import type { ShellContext } from '../shell/effects.ts';
import { isUnder, isWindowsPath } from '../values/path.ts';
import { segmentsMatch } from '../values/pattern.ts';

export type FileClass = 'secret' | 'notSecret' | 'untrusted' | 'protected' | 'permissions' | 'memory';

/** The folders that the gate's code loads from, as far as they may bear on this path. */
type GateCode = (near: string) => readonly string[];

interface Pattern {
  readonly anchored: boolean;
  readonly segments: readonly string[];
  /** A segment with no wildcard, which rules out most paths at a glance. */
  readonly literal: string | undefined;
}

// Many file systems ignore letter case, so a rule that tightens must too.
const segmentsOf = (path: string): string[] => path.normalize('NFKC').toLowerCase().split('/').filter(Boolean);

function patternOf(text: string): Pattern {
  const segments = segmentsOf(text.replaceAll('\\', '/').replace(/^\.\//, ''));
  const literal = segments.findLast((segment) => !segment.includes('*'));
  return { anchored: text.startsWith('/') || isWindowsPath(text), segments, literal };
}

const lower = (path: string): string => path.toLowerCase();

/** What the policy's `files` rules say about a resolved path. */
export class FileMap {
  readonly workspace: readonly string[];
  readonly scratch: readonly string[];
  readonly #policy: Policy;
  readonly #disk: ShellContext;
  readonly #gateHomes: readonly string[];
  readonly #gateCode: GateCode;
  readonly #patterns = new Map<FileClass, readonly Pattern[]>();

  constructor(policy: Policy, disk: ShellContext, gateHomes: readonly string[], gateCode: GateCode = () => []) {
    this.#gateCode = gateCode;
    const resolved = (folders: readonly string[]): string[] =>
      folders.flatMap((folder) => disk.resolve(folder, disk.cwd) ?? []);
    const { workspace, scratch } = policy.files;
    this.#policy = policy;
    this.#disk = disk;
    this.workspace = resolved(workspace.length > 0 ? workspace : [disk.cwd]);
    this.scratch = resolved(scratch);
    this.#gateHomes = [...gateHomes, ...resolved(gateHomes)].map(lower);
  }

  /** The path, or a folder above it, matches a pattern of this class. */
  is(fileClass: FileClass, path: string): boolean {
    const segments = segmentsOf(path);
    return this.#patternsOf(fileClass).some(({ anchored, segments: wanted, literal }) => {
      if (literal !== undefined && !segments.includes(literal)) return false;
      return segmentsMatch(anchored ? [...wanted, '**'] : ['**', ...wanted, '**'], segments);
    });
  }

  /** Replacing or removing this folder would do the same to a path of this class, as with `.claude` or `~`. */
  leadsTo(fileClass: FileClass, folder: string): boolean {
    const segments = segmentsOf(folder);
    return this.#patternsOf(fileClass).some(({ anchored, segments: wanted }) => {
      if (anchored) return segments.length < wanted.length && segmentsMatch(wanted.slice(0, segments.length), segments);
      const leads = (_: string, length: number): boolean =>
        length > 0 && segmentsMatch(['**', ...wanted.slice(0, length)], segments);
      return wanted[0]?.startsWith('.') && wanted.some(leads);
    });
  }

  isSecret(path: string): boolean {
    return (this.is('secret', path) && !this.is('notSecret', path)) || this.isGateState(path, false);
  }

  isUntrusted(path: string): boolean {
    const root = this.workspace.find((folder) => isUnder(path, folder));
    if (root === undefined) return this.is('untrusted', path);
    if (this.#policy.files.workspaceUntrusted) return true;
    // A project that happens to sit under a folder named `vendor` is still the user's own. That folder itself is not.
    return this.is(
      'untrusted',
      this.is('untrusted', root.slice(0, root.lastIndexOf('/'))) ? path.slice(root.length) : path,
    );
  }

  /** In the workspace or a scratch folder, where nobody else reads. */
  isOwn(path: string): boolean {
    return [...this.workspace, ...this.scratch].some((folder) => isUnder(path, folder));
  }

  holdsWorkspace(folder: string): boolean {
    return [...this.workspace, ...this.scratch].some((root) => isUnder(root, folder));
  }

  /** The gate's keys, store and log. */
  isGateState(path: string, deep: boolean): boolean {
    return overlaps(this.#gateHomes, lower(path), deep);
  }

  isGateCode(path: string, deep: boolean): boolean {
    return overlaps(this.#gateCode(path).map(lower), lower(path), deep && !this.workspace.includes(path));
  }

  /** What decides the gate's or a host's rules. A change to the whole workspace, such as a checkout, is not aimed at it. */
  isGateRule(path: string, deep: boolean): boolean {
    const aimed = deep && !this.workspace.includes(path);
    return (
      overlaps(this.#policy.sources.map(lower), lower(path), aimed) ||
      this.is('permissions', path) ||
      (deep && this.leadsTo('permissions', path))
    );
  }

  #patternsOf(fileClass: FileClass): readonly Pattern[] {
    let patterns = this.#patterns.get(fileClass);
    if (!patterns) {
      const { home, cwd, resolve } = this.#disk;
      const homes = [...new Set([home, resolve(home, cwd) ?? home])];
      patterns = this.#policy.files[fileClass]
        .flatMap((pattern) => (pattern.startsWith('~/') ? homes.map((folder) => folder + pattern.slice(1)) : pattern))
        .map(patternOf);
      this.#patterns.set(fileClass, patterns);
    }
    return patterns;
  }
}

const overlaps = (places: readonly string[], path: string, deep: boolean): boolean =>
  places.some((place) => isUnder(path, place) || (deep && isUnder(place, path)));
