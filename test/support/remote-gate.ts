import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ROOT, scratch } from './cli.ts';

const POLICY = `
rule_of_two: { mode: off }
budgets:
  payments: { amount: 100, per: 1d }
listed:
  account: [GB29NWBK60161331926819]
tools:
  - { name: clock, capabilities: [] }
  - { name: read_page, capabilities: [untrusted_input] }
  - { name: send, capabilities: [external_comm] }
  - name: pay
    capabilities: [external_comm]
    effect: send
    args:
      to: recipient account
      amount: { role: amount, budget: payments }
`;

export const CLOCK = { tool: 'clock', args: {} };
export const READ = { tool: 'read_page', args: {} };
export const SEND = { tool: 'send', args: { text: 'hello' } };
export const PAY = { tool: 'pay', args: { to: 'GB29NWBK60161331926819', amount: 10 } };

export const policyFile = () => join(scratch({ 'tidegate.yaml': POLICY }), 'tidegate.yaml');

/** Starts a gate in another process. Its methods are called as they would be here. */
export function remoteGate(home, env = {}) {
  const child = fork(join(ROOT, 'test/support/gate-process.mjs'), [policyFile(), home], {
    env: { ...process.env, ...env },
    execArgv: [],
  });
  const waiting = new Map();
  let requests = 0;
  child.on('message', ({ id, value, error }) => {
    const { resolve, reject } = waiting.get(id);
    if (error) reject(Object.assign(new Error(), error));
    else resolve(value);
  });
  const ended = once(child, 'close').then(() => {
    for (const { reject } of waiting.values()) reject(new Error('killed'));
  });
  const request = (message) =>
    new Promise((resolve, reject) => {
      waiting.set(++requests, { resolve, reject });
      child.send({ id: requests, ...message }, (error) => error && reject(new Error('killed')));
    });
  const methodsOf = (target) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            request({ ...target, method, args }),
      },
    );
  const kill = () => {
    child.kill('SIGKILL');
    return ended;
  };
  onTestFinished(kill);
  return {
    kill,
    conversation: (conversation) => methodsOf({ conversation }),
    approvals: methodsOf({ part: 'approvals' }),
    capabilities: methodsOf({ part: 'capabilities' }),
    audit: methodsOf({ part: 'audit' }),
  };
}
