import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { replaceFile } from '../../base/files.ts';
import { sha256 } from '../../base/signing.ts';

// V8's compiled code is kept in the state folder, where the agent cannot write. It only saves time, so a cache that
// cannot be read or written is ignored.

const VERSION = 1;

/** V8 checks neither the source nor the compiled code, so the file's first line vouches for both. */
const sealOf = (source: string, code: Buffer): string => `${VERSION} ${source} ${sha256(code)}\n`;

function keptCode(file: string, source: string): Buffer | undefined {
  try {
    const kept = readFileSync(file);
    const code = kept.subarray(kept.indexOf('\n') + 1);
    return kept.toString('latin1', 0, kept.length - code.length) === sealOf(source, code) ? code : undefined;
  } catch {
    return undefined;
  }
}

function keep(file: string, source: string, code: Buffer): void {
  try {
    replaceFile(file, Buffer.concat([Buffer.from(sealOf(source, code)), code]));
  } catch {}
}

/** Loads a CommonJS script in ASCII. The cache holds only the functions that ran, so each `variant` of work has its own. */
export function requireCached(path: string, home: string, variant: string): unknown {
  const { ino, size, ctimeMs } = statSync(path);
  const source = `${ino}-${size}-${ctimeMs}`;
  const file = join(home, 'cache', `code-${sha256(`${process.version} ${path} ${variant}`).slice(0, 22)}`);
  const cachedData = keptCode(file, source);
  const text = `(function (exports, require, __filename, __dirname) {${readFileSync(path, 'latin1')}\n})`;
  const script = new Script(text, { filename: path, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.on('exit', (code) => code === 0 && existsSync(home) && keep(file, source, script.createCachedData()));
  }
  const exports = {};
  script.runInThisContext()(exports, createRequire(path), path, dirname(path));
  return exports;
}
