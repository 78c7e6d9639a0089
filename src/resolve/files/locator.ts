import { lexicalPath, type PathResolver } from '../../values/path.ts';
import type { ShellContext } from '../shell/effects.ts';

/** Resolves the paths of one call, and remembers how each was spelt: a link named `.env` is a secret wherever it leads. */
export class Locator {
  readonly context: ShellContext;
  readonly #spellings = new Map<string, string[]>();

  constructor(disk: ShellContext, cwd: string) {
    const resolve = (path: string, from: string): string | undefined => {
      const real = disk.resolve(path, from);
      const spelt = lexicalPath(path, from, disk.home);
      if (real !== undefined && spelt !== undefined && !this.namesOf(real).includes(spelt)) {
        this.#spellings.set(real, [...this.namesOf(real), spelt]);
      }
      return real;
    };
    this.context = { ...disk, cwd, resolve };
  }

  readonly resolve: PathResolver = (path) => this.context.resolve(path, this.context.cwd);

  namesOf(real: string): readonly string[] {
    return this.#spellings.get(real) ?? [real];
  }
}
