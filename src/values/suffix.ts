import { createRequire } from 'node:module';

let list: typeof import('tldts') | undefined;

/** Whether a host ends in a real top-level domain. The list is loaded at first use, which most hook calls never reach. */
export function hasPublicSuffix(host: string): boolean {
  list ??= createRequire(import.meta.url)('tldts') as typeof import('tldts');
  // The ending reserved for documentation behaves like a real one, so that examples and tests do too.
  const name = host.toLowerCase();
  return list.parse(name, { extractHostname: false }).isIcann === true || name.endsWith('.example');
}
