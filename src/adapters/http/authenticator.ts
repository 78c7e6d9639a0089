import type { IncomingMessage } from 'node:http';
import type { Credential, Credentials, Kind } from './credentials.ts';
import { Problem } from './problem.ts';
import { RateLimit } from './rate.ts';

const STRANGERS_PER_SECOND = 100;

const tooMany = (who: string, { perSecond }: RateLimit): Problem =>
  new Problem('rate_limited', `${who} may make ${perSecond} requests a second`);

/** Decides from the headers alone whether a request may go on. */
export class Authenticator {
  readonly #credentials: Credentials;
  readonly #holders: RateLimit;
  readonly #strangers = new RateLimit(STRANGERS_PER_SECOND);

  constructor(credentials: Credentials, perSecond: number) {
    this.#credentials = credentials;
    this.#holders = new RateLimit(perSecond);
  }

  async admit({ headers, socket }: IncomingMessage, kinds: readonly Kind[]): Promise<Credential> {
    const secret = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
    const caller = await this.#credentials.holderOf(secret);
    if (!caller) {
      if (!this.#strangers.take(socket.remoteAddress ?? ''))
        throw tooMany('a client with no credential', this.#strangers);
      const message = secret
        ? 'this credential is unknown or withdrawn'
        : 'send the header Authorization: Bearer CREDENTIAL';
      throw new Problem('unauthenticated', message, 'Authorization');
    }
    if (!this.#holders.take(caller.name)) throw tooMany('one credential', this.#holders);
    if (kinds.includes(caller.kind)) return caller;
    const message = `this route takes a credential of the kind ${kinds.join(' or ')}, not ${caller.kind}`;
    throw new Problem('forbidden', message, 'Authorization');
  }
}
