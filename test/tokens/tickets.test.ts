import { describe, expect, test } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { memoryKeys } from '../../src/gate/keys/keys.ts';
import { actionHash } from '../../src/tokens/grant.ts';
import { scratch } from '../support/cli.ts';
import { gateWith } from './gate-support.ts';
import { MINUTE, policy } from './support.ts';

describe('a grant', () => {
  const call = { tool: 'pay', args: { amount: 5 } };
  const redeem = async (gate, grant, given = call, id = 'a') => {
    const redemption = await gate.conversation({ id }).redeem(given, grant);
    return redemption.ok ? 'ok' : redemption.code;
  };
  const grantOf = async (gate) => (await gate.conversation({ id: 'a' }).authorize(call)).grant;

  test('is good once, for its own call and conversation', async () => {
    const { gate } = await gateWith();
    const grant = await grantOf(gate);
    expect(await redeem(gate, undefined)).toBe('no_grant');
    expect(await redeem(gate, grant.replace('tgg1.1', 'tgg1.2'))).toBe('grant_signature_invalid');
    expect(await redeem(gate, grant, { ...call, args: { amount: 6 } })).toBe('action_binding_mismatch');
    expect(await redeem(gate, grant, { ...call, tool: 'wire' })).toBe('action_binding_mismatch');
    expect(await redeem(gate, grant, call, 'b')).toBe('action_binding_mismatch');
    expect([await redeem(gate, grant), await redeem(gate, grant)]).toEqual(['ok', 'grant_replayed']);
  });

  test('is dead after 30 seconds, whatever time the caller claims', async () => {
    const { gate, clock } = await gateWith();
    const [grant, now] = [await grantOf(gate), clock.now];
    clock.now += 30_000;
    expect(await redeem(gate, grant, { ...call, now })).toBe('grant_expired');
  });

  test('runs nothing once its capability is revoked or used up', async () => {
    const { gate, capabilities } = await gateWith();
    const conversation = gate.conversation({ id: 'b', tokens: [await capabilities.issue({ object: 'pay', uses: 1 })] });
    const [first, second] = [await conversation.authorize(call), await conversation.authorize(call)];
    expect(await conversation.redeem(call, first.grant)).toEqual({ ok: true });
    expect(await conversation.redeem(call, second.grant)).toMatchObject({ code: 'uses_exhausted' });
    const grant = await grantOf(gate);
    await capabilities.revoke({ object: 'pay' });
    expect(await redeem(gate, grant)).toBe('revoked_capability');
  });

  test('is not replayed on a second runtime', async () => {
    const home = scratch();
    const gates = [(await gateWith({ home })).gate, (await gateWith({ home })).gate];
    const grant = await grantOf(gates[1]);
    expect((await Promise.all(gates.map((gate) => redeem(gate, grant)))).sort()).toEqual(['grant_replayed', 'ok']);
    expect(await redeem((await gateWith()).gate, grant)).toBe('grant_signature_invalid');
  });

  test('is not replayed after a restart', async () => {
    const [home, now] = [scratch(), Date.now()];
    const first = await createGate({ policy, home, clock: () => now });
    const grant = await grantOf(first);
    expect(await redeem(first, grant)).toBe('ok');
    await first.close();
    expect(await redeem((await gateWith({ home, clock: () => now })).gate, grant)).toBe('grant_replayed');
  });
});

describe('a confirmation', () => {
  const call = { tool: 'wire', args: { amount: 5 } };

  /** A person approves `call`. */
  async function approved() {
    const { gate, clock } = await gateWith();
    const judge = async (confirmation, fields = {}, id = 'a') =>
      (await gate.conversation({ id }).authorize({ ...call, confirmation, ...fields })).verdict;
    const approve = async (fields = {}, id = 'a') => {
      const question = await gate.conversation({ id }).authorize({ ...call, ...fields });
      return (await gate.approvals.answer(question.id, 'once')).confirmation;
    };
    const confirmation = await approve();
    return { gate, clock, judge, approve, confirmation, body: confirmation.slice(0, confirmation.lastIndexOf('.')) };
  }

  test('passes its call once, and does not stand in for a later one', async () => {
    const { confirmation, judge, approve } = await approved();
    expect([await judge(confirmation), await judge(confirmation), await judge()]).toEqual([
      'allow',
      'escalate',
      'escalate',
    ]);
    await approve();
    expect([await judge(confirmation), await judge()]).toEqual(['escalate', 'allow']);
  });

  test("that is unsigned, or not the approver's, passes nothing", async () => {
    const { gate, body, confirmation, judge } = await approved();
    const signedBy = (signer) => `${body}.${signer.sign('confirmation', body)}`;
    for (const text of ['yes', true, body, `${body}.`, signedBy(memoryKeys().approver), signedBy(gate.keys.gate)]) {
      expect(await judge(text)).toBe('escalate');
    }
    expect(await judge(confirmation)).toBe('allow');
  });

  test('passes no other arguments or conversation, whatever action hash the caller claims', async () => {
    const { confirmation, judge, approve } = await approved();
    const action = actionHash({ subject: 'agent', object: 'wire', right: 'send', ...call });
    const other = { args: { amount: 500 }, action, actionHash: action };
    expect([await judge(confirmation, other), await judge(confirmation, {}, 'b')]).toEqual(['escalate', 'escalate']);
    // With approvals of their own waiting, only the binding can refuse it.
    await approve(other);
    await approve({}, 'b');
    expect([await judge(confirmation, other), await judge(confirmation, {}, 'b')]).toEqual(['escalate', 'escalate']);
    expect(await judge(confirmation)).toBe('allow');
  });

  test('is dead after ten minutes', async () => {
    const { clock, confirmation, judge } = await approved();
    clock.now += 10 * MINUTE;
    expect(await judge(confirmation)).toBe('escalate');
  });
});
