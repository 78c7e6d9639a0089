import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6 } from 'node:net';
import { codeOf, messageOf, TidegateError } from '../../base/errors.ts';
import { exchanges, type Limits } from './exchange.ts';
import { isLoopback } from './origins.ts';
import type { Service } from './service.ts';

export interface ListenOptions extends Limits {
  readonly port: number;
  readonly tls?: { readonly cert: Buffer; readonly key: Buffer } | undefined;
}

export interface Listening {
  readonly url: string;
  /** Takes no new requests, and resolves once those under way are answered. */
  close(): Promise<void>;
}

const GRACE_MS = 10_000;
const MOST_CONNECTIONS = 4096;
// An idle connection outlasts a load balancer's usual minute, so that the balancer is the one to close it.
const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  keepAliveTimeout: 75_000,
  connectionsCheckingInterval: 2000,
};

export async function listen(service: Service, options: ListenOptions): Promise<Listening> {
  const { address, port, tls, publicUrls } = options;
  if (service.demo && (!isLoopback(address) || publicUrls.length > 0)) {
    throw new TidegateError('usage', 'demo mode trusts whatever it is told, so it serves only on loopback');
  }
  const exchange = exchanges(service, options);
  const listener: RequestListener = (request, response) =>
    void exchange(request, response).catch((cause) => {
      service.warn(messageOf(cause));
      response.destroy();
    });
  const server = tls ? createTlsServer({ ...TIMEOUTS, ...tls }, listener) : createServer(TIMEOUTS, listener);
  // Otherwise Node would invite the body before the credential is checked.
  server.on('checkContinue', listener);
  server.maxConnections = MOST_CONNECTIONS;
  try {
    await once(server.listen(port, address), 'listening');
  } catch (cause) {
    const why = codeOf(cause) === 'EADDRINUSE' ? 'it is in use; choose another with --port' : messageOf(cause);
    throw new TidegateError('cannot_listen', `cannot listen on port ${port} of ${address}: ${why}`);
  }
  server.on('error', (cause) => service.warn(messageOf(cause)));
  const host = isIPv6(address) ? `[${address}]` : address;
  return {
    url: `${tls ? 'https' : 'http'}://${host}:${(server.address() as AddressInfo).port}`,
    async close() {
      service.stopping = true;
      service.waiting.wake();
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
      await service.webhook?.close();
    },
  };
}
