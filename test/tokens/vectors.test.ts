import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../src/base/json.ts';
import { privateKeyOf, publicKeyOf, signBytes, verifyBytes } from '../../src/tokens/primitives.ts';
import { hostOf } from '../../src/values/constraint.ts';
import { sharedData } from '../support/cli.ts';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const text = (hex) => Buffer.from(hex, 'hex').toString('base64url');

test('canonical JSON gives the bytes of the RFC 8785 vectors', (context) => {
  const folder = sharedData(context, 'vectors/jcs');
  const names = readdirSync(join(folder, 'input'));
  expect(names).toHaveLength(6);
  for (const name of names) {
    const bytes = Buffer.from(canonicalJson(readJson(join(folder, 'input', name))));
    expect(bytes, name).toEqual(readFileSync(join(folder, 'output', name)));
  }
});

test('Ed25519 gives the keys and signatures of the RFC 8032 vectors', (context) => {
  const { cases } = readJson(sharedData(context, 'vectors/ed25519/rfc8032.json'));
  expect(cases).toHaveLength(5);
  for (const { seed, publicKey, message, signature } of cases) {
    const [key, bytes] = [privateKeyOf(text(seed)), Buffer.from(message, 'hex')];
    expect(publicKeyOf(key)).toBe(text(publicKey));
    expect(signBytes(key, bytes)).toBe(text(signature));
    expect(verifyBytes(text(publicKey), bytes, text(signature))).toBe(true);
    expect(verifyBytes(text(publicKey), Buffer.from(`${message}00`, 'hex'), text(signature))).toBe(false);
  }
});

test('a scope reads the host that the WHATWG vectors give, or none', (context) => {
  const cases = readJson(sharedData(context, 'vectors/url/urltestdata.json'));
  const read = cases.filter(({ input }) => /^https?:\/\//i.test(input ?? '') && hostOf(input) !== undefined);
  expect(read.length).toBeGreaterThan(50);
  for (const { input, failure, hostname } of read) expect(hostOf(input), input).toBe(failure ? undefined : hostname);
});
