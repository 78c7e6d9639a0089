import { createHmac, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { codedError, messageOf } from '../../base/errors.ts';
import type { Gate } from '../../gate/gate.ts';
import type { NoteKind } from '../../gate/notes.ts';

export interface WebhookOptions {
  readonly url: URL;
  /** `whsec_` and a key in base64, as Standard Webhooks writes it. */
  readonly secret: string;
}

const ANNOUNCED: NoteKind<object> = { space: 'service-webhook', what: 'a delivered webhook' };
const PAUSES_MS = [0, 1000, 5000, 30_000];
const TIMEOUT_MS = 5000;
const MOST_PENDING = 256;

export const newWebhookSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`;

/** Tells a receiver that a question waits. It sends no arguments, and no decision waits for it. */
export class Webhook {
  readonly #gate: Gate;
  readonly #url: URL;
  readonly #key: Buffer;
  readonly #onEnd: (failure?: string) => void;
  readonly #pending = new Set<Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(gate: Gate, { url, secret }: WebhookOptions, onEnd: (failure?: string) => void) {
    const key = /^whsec_([A-Za-z0-9+/]{32,}={0,2})$/.exec(secret)?.[1];
    if (!key) throw codedError('invalid_input', "a webhook's secret is whsec_ and 24 or more bytes in base64");
    this.#gate = gate;
    this.#url = url;
    this.#key = Buffer.from(key, 'base64');
    this.#onEnd = onEnd;
  }

  announce(id: string): void {
    const fail = (why: string): void => this.#onEnd(`the webhook for question ${id} was not delivered: ${why}`);
    if (this.#pending.size >= MOST_PENDING) {
      fail(`${MOST_PENDING} others are still being sent`);
      return;
    }
    const delivery = this.#deliver(id)
      .catch((cause) => fail(messageOf(cause?.cause ?? cause)))
      .finally(() => this.#pending.delete(delivery));
    this.#pending.add(delivery);
  }

  /** Lets the attempts under way end, and starts no more. */
  async close(): Promise<void> {
    this.#stopping.abort('the service stopped');
    await Promise.all(this.#pending);
  }

  async #deliver(id: string): Promise<void> {
    const question = await this.#gate.approvals.get(id);
    if (!question) return;
    const { conversation, tool, server, reasons, time, expires } = question;
    // A retried call keeps its question, perhaps on another instance.
    const isFirst = await this.#gate.notes.update((tx) => {
      if (tx.get(ANNOUNCED, id)) return false;
      tx.put(ANNOUNCED, id, {}, expires);
      return true;
    });
    if (!isFirst) return;
    const data = { id, conversation, tool, server, reasons, expires, console: `/console/#/approvals/${id}` };
    const body = JSON.stringify({ type: 'question.waiting', timestamp: new Date(time).toISOString(), data });
    let failure: unknown;
    for (const pause of PAUSES_MS) {
      if (pause > 0) await sleep(pause, undefined, { signal: this.#stopping.signal });
      try {
        await this.#post(id, body);
        return this.#onEnd();
      } catch (cause) {
        failure = cause;
      }
    }
    throw failure;
  }

  async #post(id: string, body: string): Promise<void> {
    const timestamp = String(Math.floor(this.#gate.now() / 1000));
    const signature = createHmac('sha256', this.#key).update(`${id}.${timestamp}.${body}`).digest('base64');
    const response = await fetch(this.#url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${signature}`,
      },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`the receiver answered ${response.status}`);
  }
}
