import { Recent } from '../../base/recent.ts';

const MOST_CLIENTS = 10_000;

/** A token bucket for each client, which holds one second's worth. */
export class RateLimit {
  readonly perSecond: number;
  readonly #buckets = new Recent<{ left: number; at: number }>(MOST_CLIENTS);
  readonly #now: () => number;

  constructor(perSecond: number, now: () => number = () => performance.now()) {
    this.perSecond = perSecond;
    this.#now = now;
  }

  /** Counts one request. False if the client has none left. */
  take(client: string): boolean {
    const now = this.#now();
    let bucket = this.#buckets.get(client);
    if (!bucket) {
      bucket = { left: this.perSecond, at: now };
      this.#buckets.set(client, bucket);
    }
    bucket.left = Math.min(this.perSecond, bucket.left + ((now - bucket.at) * this.perSecond) / 1000);
    bucket.at = now;
    if (bucket.left < 1) return false;
    bucket.left -= 1;
    return true;
  }
}
