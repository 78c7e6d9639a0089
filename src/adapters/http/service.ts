import { Recent } from '../../base/recent.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Bundle } from '../../machine/bundle.ts';
import { type Inspection, inspectMachine } from '../../machine/inspect.ts';
import { Credentials } from './credentials.ts';
import { HostedConversations } from './hosted.ts';
import { Metrics } from './metrics.ts';
import { TokenSets } from './token-sets.ts';
import { Waiting } from './waiting.ts';
import { Webhook, type WebhookOptions } from './webhook.ts';

export interface ServiceOptions {
  readonly gate: Gate;
  /** Trusts the issuer labels that hosts send. */
  readonly demo: boolean;
  /** The gate issues capabilities to every host that has no tokens, as if each were bound to all tools. */
  readonly issue: boolean;
  readonly webhook?: WebhookOptions | undefined;
  warn(line: string): void;
}

const ALLOWS_KEPT = 1000;
const REPEAT_WARNING_MS = 10_000;

/** What the routes share. */
export class Service {
  readonly gate: Gate;
  readonly demo: boolean;
  readonly credentials: Credentials;
  readonly tokenSets: TokenSets;
  readonly hosted: HostedConversations;
  readonly waiting: Waiting;
  readonly webhook: Webhook | undefined;
  readonly metrics = new Metrics();
  /** What the machine saw for this instance's latest allows, by decision. */
  readonly allowed = new Recent<Bundle>(ALLOWS_KEPT);
  stopping = false;
  /** The OpenAPI document, once it has been asked for. */
  openApi: string | undefined;
  readonly #warn: (line: string) => void;
  #warned = { line: '', at: 0 };
  #inspection: Inspection | undefined;

  constructor({ gate, demo, issue, webhook, warn }: ServiceOptions) {
    this.gate = gate;
    this.demo = demo;
    this.#warn = warn;
    gate.onAllow = (id, bundle) => this.allowed.set(id, bundle);
    this.credentials = new Credentials(gate);
    this.tokenSets = new TokenSets(gate);
    this.hosted = new HostedConversations(gate, this.tokenSets, issue || demo);
    this.waiting = new Waiting(gate);
    this.webhook =
      webhook &&
      new Webhook(gate, webhook, (failure) => {
        this.metrics.webhook(failure ? 'failed' : 'delivered');
        if (failure) this.warn(failure);
      });
  }

  get inspection(): Inspection {
    this.#inspection ??= inspectMachine(this.gate.policy);
    return this.#inspection;
  }

  /** Tells the approvers that a question waits. */
  announce(question: string): void {
    this.waiting.wake();
    this.webhook?.announce(question);
  }

  /** An outage fails every request the same way, and needs saying only now and then. */
  warn(line: string): void {
    const at = performance.now();
    if (line === this.#warned.line && at - this.#warned.at < REPEAT_WARNING_MS) return;
    this.#warned = { line, at };
    this.#warn(line);
  }
}
