import { posix } from 'node:path';
import { isUnder } from '../../values/path.ts';
import type { ShellContext } from '../shell/effects.ts';
import { parseGitConfig } from '../shell/git-config.ts';
import { folded } from './file-patterns.ts';
import type { FileSearch, NamedPath } from './file-search.ts';
import { embeddedIn, importsIn, namedIn, packageScripts, scriptLines, scriptsIn } from './host-scripts.ts';

/** Claude Code keeps history among its settings. */
const MAX_BYTES = 32 * 1024 * 1024;
const MAX_FILES = 5_000;
const SETTINGS = /(?:(?:settings|mcp|hooks|opencode)[^/]*|hooks\/[^/]+)\.json$/i;
const STRUCTURED = /\.(?:jsonc?|toml|code-workspace)$/i;
const PROMPTS = /^(.*)\/\.[^/]+\/(?:skills\/[^/]+\/SKILL\.md|(?:agent|command)s?\/.+\.(?:md|toml))$/;
const SHELL_HOOK = /^(.*)\/(?:\.(?:git\/hooks|husky|githooks)\/[a-z-]+|\.envrc)$/;
const GIT_PROGRAM =
  /^pager\.|\.(?:fsmonitor|\w*command|cmd|askpass|helper|clean|smudge|process|textconv|driver|external|program|editor|pager)$/;
const IMPORT = /(?<![\w`@])@((?:\\ |[^\s`#])+)/g;

/** What protected files make a host or git run or load in turn, wherever it is kept. */
export class LoadedFiles {
  /** Real paths, folded. A folder covers all below it. */
  readonly paths = new Set<string>();
  /** Those that are loaded as instructions. */
  readonly imports = new Set<string>();
  /** Why the list may be incomplete. */
  gap: string | undefined;
  readonly #disk: ShellContext;
  readonly #search: FileSearch;
  readonly #isEditable: (path: string) => boolean;
  readonly #visited = new Set<string>();

  constructor(
    disk: ShellContext,
    search: FileSearch,
    workspace: readonly string[],
    covers: (fileClass: 'permissions' | 'protected' | 'memory' | 'untrusted', name: string) => boolean,
  ) {
    this.#disk = disk;
    this.#search = search;
    this.#isEditable = (path) =>
      workspace.some((root) => isUnder(path, root) && !covers('untrusted', path.slice(root.length)));
    if (search.stoppedAt) this.gap = `${search.stoppedAt} has too many folders to search; start in a smaller one`;
    const isSettings = (name: string): boolean =>
      STRUCTURED.test(name) && (covers('permissions', name) || SETTINGS.test(name.replace(/c$/, '')));
    // A host's own notes are memory too, but import nothing.
    const isInstructions = (name: string): boolean => covers('memory', name) && covers('protected', name);
    const repositories = new Set<string>();
    for (const file of [...search.files]) {
      const [, hooked] = SHELL_HOOK.exec(file.name) ?? [];
      const [, prompted] = PROMPTS.exec(file.name) ?? [];
      if (hooked) this.#protectScripts(scriptLines(this.#peek(file.real)), [hooked]);
      if (prompted) this.#protectScripts(embeddedIn(this.#peek(file.real)), [prompted, ...workspace]);
      const [, root] = /^(.*?)\/\.git(?:\/|$)/.exec(file.name) ?? [];
      if (root !== undefined) repositories.add(root || '/');
      else if (isSettings(file.name)) this.#readSettings(file, workspace);
      else if (isInstructions(file.name)) this.#readImports(file);
    }
    const shared = ['/etc/gitconfig', `${disk.home}/.gitconfig`, `${disk.home}/.config/git/config`];
    for (const root of new Set([...repositories, ...workspace])) {
      for (const file of [...shared, ...this.#gitConfigsOf(root)]) this.#readGitConfig(file, root);
    }
  }

  /** Gives a file's text once for each purpose, which also ends a cycle. */
  #read(path: string, purpose: string): string {
    const key = `${this.#disk.resolve(path, '/')}\0${purpose}`;
    if (this.#visited.has(key) || !this.#disk.status(path)) return '';
    const text = this.#visited.add(key).size > MAX_FILES ? undefined : this.#disk.read(path, MAX_BYTES);
    if (text === undefined) this.gap ??= `${path} is unreadable, too large or one file too many; mend or remove it`;
    // Windows editors may save UTF-16.
    return text?.replace(/^[\uFEFF\uFFFD]+|\0/g, '') ?? '';
  }

  /** For a file that may be a compiled program, which names nothing. */
  #peek(path: string): string {
    return this.#disk.read(path)?.replace(/^\uFEFF/, '') ?? '';
  }

  #protect(name: string): string | undefined {
    const real = this.#search.follow(name);
    if (real === undefined || isUnder(real, '/dev')) return undefined;
    this.paths.add(folded(real)).add(folded(name));
    this.#search.add({ name, real });
    return real;
  }

  #protectScripts(commands: readonly string[], folders: readonly string[]): void {
    for (const script of scriptsIn(this.#disk, commands, folders)) {
      const folder = posix.dirname(script);
      if (script.endsWith('/package.json')) {
        const called = packageScripts(this.#read(script, commands.join()), commands);
        if (called.length > 0 && this.#protect(script)) this.#protectScripts(called, [folder]);
      } else this.#protectCode(script, folders);
    }
  }

  /** A script, and the project's files that it runs or imports in turn. */
  #protectCode(script: string, folders: readonly string[]): void {
    const real = this.#protect(script);
    if (!real || !(script.endsWith('.sh') || (this.#isEditable(real) && this.#peek(real)))) return;
    const [text, own] = [this.#read(real, folders.join()), posix.dirname(real)];
    if (script.endsWith('.sh') || /^#!.*sh\b/.test(text)) {
      this.#protectScripts(scriptLines(text), [...new Set([...folders, posix.dirname(script), own])]);
    } else if (/\.(?:py|[cm]?[jt]sx?)$/.test(real) || text.startsWith('#!')) {
      for (const path of new Set(importsIn(real, text).map((name) => posix.join(own, name))))
        if (!this.#disk.list(path)) this.#protectCode(path, folders);
    }
  }

  #readSettings({ name, real }: NamedPath, workspace: readonly string[]): void {
    const folder = posix.dirname(name);
    const project = folder.replace(/(?:\/\.[^/]+)?(?:\/(?:hooks|settings|copilot))?$/, '');
    // A project's commands start in that project, and the user's own in any.
    const starts = workspace.some((root) => isUnder(project, root)) ? [project] : [project, ...workspace];
    const { commands, files } = namedIn(this.#read(real, name));
    this.#protectScripts(commands, [...new Set([...starts, folder])]);
    for (const path of files.flatMap((file) => starts.map((start) => this.#pathFrom(start, file))))
      if (!starts.includes(path)) this.#protect(path);
  }

  #readImports({ name, real }: NamedPath): void {
    const folders = [...new Set([name, real].map((path) => posix.dirname(path)))];
    for (const [, spelt = ''] of this.#read(real, `@${folders}`).matchAll(IMPORT)) {
      const word = spelt.replaceAll('\\ ', ' ').replace(/[.,;:!?)\]*_"']+$/, '');
      for (const path of folders.map((folder) => this.#pathFrom(folder, word))) {
        const isFile = this.#disk.status(path) || (/\.[a-z]+$/i.test(word) && !this.#disk.list(path));
        const target = isFile ? this.#protect(path) : undefined;
        if (target === undefined) continue;
        this.imports.add(folded(target));
        this.#readImports({ name: target, real: target });
      }
    }
  }

  #gitConfigsOf(root: string): string[] {
    const pointer = /^gitdir: (.+)/.exec(this.#disk.read(`${root}/.git`) ?? '')?.[1]?.trim();
    const own = this.#pathFrom(root, pointer ?? '.git');
    const common = this.#pathFrom(own, this.#disk.read(`${own}/commondir`)?.trim() ?? '.');
    if (pointer) for (const folder of [own, common]) this.#protect(folder);
    return [`${common}/config`, `${own}/config.worktree`];
  }

  #readGitConfig(file: string, root: string): void {
    for (const [key, value] of parseGitConfig(this.#read(file, root))) {
      if (GIT_PROGRAM.test(key)) this.#protectScripts([value], [root]);
      else if (key === 'core.hookspath' && value !== '') {
        const folder = this.#pathFrom(root, value);
        if (!this.#protect(folder)) continue;
        for (const hook of this.#disk.list(folder) ?? []) this.#protect(`${folder}/${hook}`);
      } else if (/^include(?:if\..*)?\.path$/.test(key) && value !== '') {
        const included = this.#pathFrom(posix.dirname(file), value);
        if (this.#protect(included)) this.#readGitConfig(included, root);
      }
    }
  }

  #pathFrom(folder: string, path: string): string {
    const spelt = path.replace(/^~(?=\/)/, () => this.#disk.home);
    return posix.join(spelt.startsWith('/') ? '/' : folder, spelt).replace(/(?<=.)\/$/, '');
  }
}
