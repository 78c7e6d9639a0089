import { codedError } from './errors.ts';
import { isObject } from './json.ts';

// Checks of what a program passes to the library.

const MAX_NAME = 512;
const MAX_LABELS = 1000;

export function checkName(name: unknown, what: string): string {
  if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME && !/[\p{Cc}\p{Cs}]/u.test(name)) return name;
  throw codedError('invalid_input', `${what} must be text of 1 to ${MAX_NAME} characters, with no control characters`);
}

export function checkNames(names: unknown, what: string): readonly string[] {
  if (Array.isArray(names) && names.length <= MAX_LABELS)
    return names.map((name) => checkName(name, `each of ${what}`));
  throw codedError('invalid_input', `${what} must be a list of at most ${MAX_LABELS} names`);
}

/** A misspelt option must not leave a limit unset. */
export function checkOptions(what: string, options: unknown, known: readonly string[]): void {
  const stray = isObject(options) ? Object.keys(options).find((key) => !known.includes(key)) : undefined;
  if (isObject(options) && stray === undefined) return;
  const fault = stray === undefined ? 'takes an object of options' : `has no option ${JSON.stringify(stray)}`;
  throw codedError('invalid_input', `${what} ${fault}; the options are ${known.join(', ')}`);
}
