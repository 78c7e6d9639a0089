import { readFileSync } from 'node:fs';
import { codedError, codeOf, messageOf } from '../base/errors.ts';
import { replaceFile } from '../base/files.ts';
import { isObject } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import { parseDocument, readPolicyText } from './document.ts';
import { resolveLayers } from './layers.ts';
import { pinFile, pinnedPath } from './pin-file.ts';

const VERSION = 1;

export interface PolicyPin {
  readonly path: string;
  readonly hash: string;
}

const policyHash = (text: string): string => digest('policy-file', text);

/** Makes a policy file the operator's, as it reads now and in this place. It must be valid. */
export function pinPolicy(home: string, path: string): PolicyPin {
  const text = readPolicyText(path);
  resolveLayers([], [[parseDocument(text, path)]]);
  const pin = { path: pinnedPath(path), hash: policyHash(text) };
  replaceFile(pinFile(home, pin.path), JSON.stringify({ version: VERSION, ...pin, text }));
  return pin;
}

/** The text that was trusted for this path, if any. */
export function pinnedText(home: string, path: string): string | undefined {
  const file = pinFile(home, path);
  try {
    const pin: unknown = JSON.parse(readFileSync(file, 'utf8'));
    if (isObject(pin) && pin.version === VERSION && typeof pin.text === 'string' && policyHash(pin.text) === pin.hash)
      return pin.text;
    throw new Error(`it is not a pin of version ${VERSION}`);
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT') return undefined;
    const message = `${file} cannot be read: ${messageOf(cause)}. Review ${path} and run tidegate trust on it again.`;
    throw codedError('damaged_pin', message, { cause });
  }
}
