// Stands in for Vitest's `test`, so that each test can be run again under each mutant.
export { afterAll, expect, vi } from 'vitest';

export const tests = [];
const cleanUps = [];

const withEach = (define) =>
  Object.assign(define, {
    each: (cases) => (name, body) => {
      for (const one of cases) define(name, () => (cases.every(Array.isArray) ? body(...one) : body(one)));
    },
    runIf: (holds) => (holds ? define : () => {}),
    skipIf: (holds) => (holds ? () => {} : define),
  });

export const describe = withEach((_name, body) => body());
export const test = withEach((name, ...rest) =>
  tests.push({ name, body: rest.find((part) => part instanceof Function) }),
);
export const onTestFinished = (cleanUp) => cleanUps.push(cleanUp);

export async function passes({ body }, patienceMs) {
  let timer;
  const hang = new Promise((_, reject) => {
    timer = setTimeout(reject, patienceMs);
  });
  try {
    await Promise.race([body({ skip() {} }), hang]);
    return true;
  } catch {
    return false;
  } finally {
    clearTimeout(timer);
    for (const cleanUp of cleanUps.splice(0).reverse()) await Promise.allSettled([(async () => cleanUp())()]);
  }
}
