import { codedError, codeOf } from './errors.ts';

/** Loads a heavy part that is not installed with Tidegate, or says what to install. */
export async function loadOptional<T>(name: string, neededFor: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    if (!codeOf(cause)?.endsWith('MODULE_NOT_FOUND')) throw cause;
    throw codedError('missing_package', `${neededFor} needs the package ${name}: npm install ${name}`, { cause });
  }
}
