import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { shorten } from '../../base/text.ts';
import { Problem } from './problem.ts';

export const isLoopback = (name: string): boolean =>
  name === 'localhost' || name === '::1' || (isIP(name) === 4 && name.startsWith('127.'));

/** Whether other machines can reach it, directly or through a proxy. */
export const isOnNetwork = ({ address, publicUrls }: { address: string; publicUrls: readonly URL[] }): boolean =>
  !isLoopback(address) || publicUrls.length > 0;

function nameIn(host: string): string {
  const [, bracketed, plain] = /^(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?$/.exec(host) ?? [];
  return bracketed ?? plain ?? '';
}

/** Keeps other sites' pages out: by Origin when they call across sites, and by Host when they rebind their own name. */
export function originCheck(address: string, publicUrls: readonly URL[]): (headers: IncomingHttpHeaders) => void {
  const names = new Set([address.toLowerCase(), ...publicUrls.map(({ host }) => nameIn(host))]);
  const origins = new Set(publicUrls.map(({ origin }) => origin));
  // A bare address cannot be rebound, so a service on a network answers to any that reaches it.
  const takesAddresses = !isLoopback(address);
  return ({ host: given = '', origin }) => {
    const host = given.toLowerCase();
    const name = nameIn(host);
    if (name === '' || !(names.has(name) || isLoopback(name) || (takesAddresses && isIP(name)))) {
      const message = `the service does not answer to "${shorten(given, 100)}"; name it with --public-url`;
      throw new Problem('host_not_allowed', message, 'Host');
    }
    if (origin === undefined || origin === `http://${host}` || origin === `https://${host}` || origins.has(origin)) {
      return;
    }
    throw new Problem('origin_not_allowed', `pages from ${shorten(origin, 100)} may not call the service`, 'Origin');
  };
}
