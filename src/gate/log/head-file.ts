import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { type Mark, readMark, signMark } from '../../audit/mark.ts';
import { codeOf } from '../../base/errors.ts';
import { createOnce } from '../../base/files.ts';
import type { Signer } from '../../base/signing.ts';
import { fileOutage } from '../../store/faults.ts';

/** One disk sector, overwritten in place by one write: a kill cannot tear it, and a full disk cannot refuse it. */
const SIZE = 512;

/** A read may overlap another process's write. */
const READS = 4;

/** A burst of commits opens the file once. */
const HELD_MS = 20;

export type Head = Mark | 'missing' | 'invalid';

/** The signed head of the log, kept in a file apart from the store. */
export class HeadFile {
  readonly path: string;
  readonly #signer: Signer;
  readonly #buffer = Buffer.alloc(SIZE);
  /** The text last written or verified, which need not be verified again. */
  #known: { readonly text: string; readonly mark: Mark } | undefined;
  #held: number | undefined;

  constructor(path: string, signer: Signer) {
    this.path = path;
    this.#signer = signer;
  }

  /** A writer opens it as `r+`, to learn before it commits that the head could not follow. */
  read(flags: 'r' | 'r+'): Head {
    return this.#opened(flags, (file) => this.#read(file));
  }

  create(mark: Mark): void {
    try {
      createOnce(this.path, this.#sign(mark));
    } catch (cause) {
      throw fileOutage(this.path, cause);
    }
  }

  /** Moves the head forward to a committed entry. False if it is not behind that entry. */
  advance(mark: Mark): boolean {
    const moved = this.#opened('r+', (file) => {
      const head = this.#read(file);
      if (head === 'invalid' || head.seq >= mark.seq) return false;
      writeSync(file, this.#sign(mark), 0);
      return true;
    });
    return moved === true;
  }

  #sign({ seq, signature }: Mark): string {
    const mark = { seq, signature };
    this.#known = { text: `${signMark(this.#signer, 'audit-head', mark).padEnd(SIZE - 1)}\n`, mark };
    return this.#known.text;
  }

  #read(file: number): Mark | 'invalid' {
    for (let reads = 0; reads < READS; reads++) {
      const text = this.#buffer.toString('utf8', 0, readSync(file, this.#buffer, 0, SIZE, 0));
      if (text === this.#known?.text) return this.#known.mark;
      const mark = readMark(this.#signer, 'audit-head', text.trimEnd());
      if (!mark) continue;
      this.#known = { text, mark };
      return mark;
    }
    return 'invalid';
  }

  #opened<T>(flags: 'r' | 'r+', use: (file: number) => T): T | 'missing' {
    try {
      if (flags === 'r+') return use(this.#held ?? this.#hold());
      const file = openSync(this.path, flags);
      try {
        return use(file);
      } finally {
        closeSync(file);
      }
    } catch (cause) {
      if (codeOf(cause) === 'ENOENT') return 'missing';
      throw fileOutage(this.path, cause);
    }
  }

  #hold(): number {
    const file = openSync(this.path, 'r+');
    this.#held = file;
    setTimeout(() => {
      this.#held = undefined;
      closeSync(file);
    }, HELD_MS).unref();
    return file;
  }
}
