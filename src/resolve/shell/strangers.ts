import { posix } from 'node:path';
import { below, Disk } from './disk.ts';
import type { ShellContext } from './effects.ts';
import { Findings } from './findings.ts';
import { gitSettings, remoteNames, type Setting, settingsNamed } from './git-config.ts';
import { type Repository, repositoryAt } from './repository.ts';
import { siteAt } from './site.ts';

// Which of a repository's commits someone outside the project could have written.

const MAX_LOGS = 200;
/** Anyone can put commits on a pull request, and a forge serves those by their id too. */
export const PROPOSAL = /(?:^|[/+ '])(?:(?:pull|pull-requests|merge-requests|changes)\/|\*)|^\+?[\da-f]{40}/;

const ownerOf = (url: string): string =>
  url
    .replace(/^\w+:\/\/|^[^/]*@/, '')
    .replace(/^[^/]*@/, '')
    .replace(':', '/')
    .replace(/\/[^/]*\/?$/, '');

export class Branches {
  readonly #disk: ShellContext;
  readonly #folders: readonly string[];
  readonly #settings: readonly Setting[];

  constructor(disk: ShellContext, { folders }: Repository, settings: readonly Setting[]) {
    this.#disk = disk;
    this.#folders = folders;
    this.#settings = settings;
  }

  #path = (name: string): string => below(this.#folders[0] ?? '', name);
  #named = (key: string): string[] => settingsNamed(this.#settings, key);
  #ofWorktree = (name: string): string => this.#disk.read(below(this.#folders.at(-1) ?? '', name)) ?? '';
  /** What git noted when it made a ref. */
  #firstNote = (ref: string): string => /\t(.*)/.exec(this.#disk.read(this.#path(`logs/${ref}`)) ?? '')?.[1] ?? '';

  /** The branch that is checked out, or else the commit. */
  get head(): string {
    return this.#ofWorktree('HEAD').trim().replace('ref: refs/heads/', '');
  }

  /** A branch's name among the lasting marks. */
  pathOf(name: string): string {
    return this.#path(`refs/heads/${name}`);
  }

  #refsBelow(folder: string): string[] {
    const refs = [folder];
    for (const ref of refs) {
      if (refs.length < MAX_LOGS)
        refs.push(...(this.#disk.list(this.#path(ref)) ?? []).map((name) => below(ref, name)));
    }
    return refs;
  }

  /** What `--all` covers. */
  get everyName(): string[] {
    const branches = this.#refsBelow('logs/refs/heads').map((ref) => ref.slice('logs/refs/heads/'.length));
    return [...remoteNames(this.#settings), ...branches];
  }

  /** The project's remotes, others of the same owner, and any on which the user has started a branch. */
  isOwnRemote(remote: string): boolean {
    const all = remoteNames(this.#settings);
    const chosen = ['remote.pushdefault', 'branch.main.remote', 'branch.master.remote'].flatMap(this.#named);
    const usual = all.filter((name) => all.length === 1 || ['origin', 'upstream', ...chosen].includes(name));
    const owners = usual.flatMap((name) => this.#named(`remote.${name}.url`)).map(ownerOf);
    const urls = all.includes(remote) ? this.#named(`remote.${remote}.url`) : [remote];
    const isStartedHere = (log: string): boolean => this.#firstNote(log.slice('logs/'.length)) === 'update by push';
    return (
      urls.every((url) => /^[./]/.test(url) || owners.includes(ownerOf(url))) ||
      (all.includes(remote) && this.#refsBelow(`logs/refs/remotes/${remote}`).some(isStartedHere))
    );
  }

  /** Whose branch a local one follows, if any. */
  follows(branch: string): 'own' | 'stranger' | undefined {
    const [remote] = this.#named(`branch.${branch}.remote`);
    if (remote === undefined || remote === '.') return undefined;
    const isBranch = this.#named(`branch.${branch}.merge`).every((ref) => ref.startsWith('refs/heads/'));
    return isBranch && this.isOwnRemote(remote) ? 'own' : 'stranger';
  }

  /** Where a branch, or a checkout with no branch, began: the commit, and the name by which git was given it. */
  #startOf(name: string): { commit?: string; from?: string } {
    const line =
      name === this.head && /^[\da-f]{40,}$/.test(name)
        ? this.#ofWorktree('logs/HEAD')
            .match(/^.*\tcheckout: .* to (?!HEAD\b).*/gm)
            ?.at(-1)
        : this.#disk.read(this.#path(`logs/refs/heads/${name}`));
    const start = /^\w+ (?<commit>\w+) .*\t(?:branch: Created from|checkout: .* to) (?:refs\/\w+\/)?(?<from>[^~^\n]+)/;
    return start.exec(line ?? '')?.groups ?? {};
  }

  /** The branch that this one was made from. */
  parentOf(branch: string): string | undefined {
    const { from } = this.#startOf(branch);
    return /^\w*HEAD$/.test(from ?? '') ? undefined : from;
  }

  /** Whether the last fetch brought this commit from a stranger. Undefined if it did not bring it. */
  #fetchedFromStranger(commit: string): boolean | undefined {
    const lines = this.#ofWorktree('FETCH_HEAD').split('\n');
    const line = lines.find((each) => each !== '' && each.startsWith(commit));
    return line ? PROPOSAL.test(line.slice(1)) || !this.isOwnRemote(line.replace(/.*\s/, '')) : undefined;
  }

  isStrangers(name: string): boolean {
    if (name === 'FETCH_HEAD') return this.#fetchedFromStranger('') ?? false;
    const start = this.follows(name) === 'own' ? {} : this.#startOf(name);
    // After another fetch, nothing says whose it was.
    if (start.from === 'FETCH_HEAD' && this.#fetchedFromStranger(start.commit ?? '') !== false) return true;
    const remote = remoteNames(this.#settings).find((each) => `${name}/`.startsWith(`${each}/`));
    if (remote !== undefined) {
      const holdsProposals = (refspec: string): boolean =>
        !/^\+?refs\/(?:heads|tags)\//.test(refspec) &&
        `refs/remotes/${name}`.startsWith(refspec.replace(/^.*:|\*$/g, ''));
      return !this.isOwnRemote(remote) || this.#named(`remote.${remote}.fetch`).some(holdsProposals);
    }
    const [, fetched] = /^fetch (.*): storing/.exec(this.#firstNote(`refs/heads/${name}`)) ?? [];
    const [from = '.', ...refspecs] = fetched?.split(' ').filter((word) => !/^-|^\d+$/.test(word)) ?? [];
    const wasFetched = !this.isOwnRemote(from) || refspecs.some((refspec) => PROPOSAL.test(refspec));
    return wasFetched || this.follows(name) === 'stranger';
  }
}

/** The repositories of one view of the disk. Each is read once. */
export class Repositories {
  readonly #disk: Disk;
  readonly #byRoot = new Map<string, Branches>();

  constructor(context: ShellContext) {
    this.#disk = new Disk(context);
  }

  /** Those of the repository that holds a path. */
  branchesAt(path: string): Branches | undefined {
    const site = siteAt(this.#disk, this.#disk.list(path) ? path : posix.dirname(path), new Findings());
    const repository = repositoryAt(site);
    if (!repository?.folders.length) return undefined;
    if (!this.#byRoot.has(repository.root))
      this.#byRoot.set(repository.root, new Branches(this.#disk.context, repository, gitSettings(site, repository)));
    return this.#byRoot.get(repository.root);
  }
}
