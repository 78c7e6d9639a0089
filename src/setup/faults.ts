import { TidegateError } from '../base/errors.ts';

/** Does `work` for each item. One that fails is noted in `faults` and left out, so that it does not stop the rest. */
export function eachThatWorks<T, R>(items: readonly T[], faults: string[], work: (item: T) => R): R[] {
  return items.flatMap((item) => {
    try {
      return [work(item)];
    } catch (cause) {
      if (!(cause instanceof TidegateError)) throw cause;
      faults.push(cause.message);
      return [];
    }
  });
}
