import { setTimeout as sleep } from 'node:timers/promises';

const LONGEST_PAUSE_MS = 16;

/** However busy the others are, a wait is not renewed past this. */
const LONGEST_WAIT_MS = 20_000;

/** One wait for a lock. It starts again whenever someone else commits, since a queue that moves is not stuck. */
export class Patience {
  readonly #waitMs: number;
  readonly #began = performance.now();
  #moved = this.#began;
  #commits: unknown;
  #pause = 1;

  constructor(waitMs: number) {
    this.#waitMs = waitMs;
  }

  /** `commits` is any value that changes with each commit. False once it is time to give up. */
  async pause(commits: unknown): Promise<boolean> {
    const now = performance.now();
    if (commits !== this.#commits) [this.#commits, this.#moved] = [commits, now];
    if (now - this.#moved >= this.#waitMs || now - this.#began >= Math.max(this.#waitMs, LONGEST_WAIT_MS)) return false;
    // Waiters that poll fast take the processor from the one that holds the lock.
    await sleep(this.#pause);
    this.#pause = Math.min(this.#pause * 1.25, LONGEST_PAUSE_MS);
    return true;
  }
}
