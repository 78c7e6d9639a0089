// A gate in a process of its own, for the tests that race, kill or starve it. See remote-gate.ts.
import { createGate } from '../../dist/exports/index.js';

const [policy, home] = process.argv.slice(2);
let gate;

async function run({ conversation, part, method, args }) {
  gate ??= await createGate({ policy, home, store: process.env.TIDEGATE_STORE });
  const target = conversation === undefined ? gate[part] : gate.conversation({ id: conversation });
  return target[method](...args);
}

process.on('message', (request) => {
  run(request).then(
    (value) => process.send({ id: request.id, value }),
    ({ code, message }) => process.send({ id: request.id, error: { code, message } }),
  );
});
process.on('disconnect', () => process.exit());
