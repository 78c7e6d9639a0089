import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { own } from '../../base/json.ts';
import { Reply } from './route.ts';

const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.mjs': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.ico': 'image/x-icon',
  '.woff2': 'font/woff2',
};

/** No inline code, no other origin, no framing, and no text turned into markup. */
export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

function* filesIn(folder: string, path: string): Iterable<[string, Reply]> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const file = join(folder, entry.name);
    const type = own(TYPES, extname(entry.name));
    if (entry.isDirectory()) yield* filesIn(file, `${path}${entry.name}/`);
    if (!entry.isFile() || !type) continue;
    const reply = new Reply(200, type, readFileSync(file));
    yield [path + entry.name, reply];
    if (entry.name === 'index.html') yield [path, reply];
  }
}

/** Read once, by URL path, so that no request ever names a file on disk. */
export const consoleFiles = (folder: string): Map<string, Reply> =>
  new Map(existsSync(folder) ? [...filesIn(folder, '/'), ...filesIn(folder, '/console/')] : []);
