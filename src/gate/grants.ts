import { carryOut, isOutrun, type Plan } from '../flow/plan.ts';
import { TRUSTED_PROVENANCE } from '../kernel/labels.ts';
import { checkGrant } from '../tokens/grant.ts';
import { type Agent, needOf, type Request } from './agent.ts';
import type { Redemption } from './contract.ts';
import type { Sitting } from './conversations.ts';
import { expect } from './intake.ts';
import { messageFor } from './refusal.ts';
import type { Weighing } from './weigh.ts';

const OUTSTANDING = 'grant';
const KEPT_MS = 60_000;

/** A grant that has not been spent. It is good only while this row exists, so no restart or clock can revive it. */
export type Outstanding = { readonly id: string; readonly plan: Plan; readonly withinBudget: boolean };

type Authority = Pick<Weighing, 'presentation' | 'ruling'>;

interface Ledger {
  /** Gives an unspent grant's row, once. */
  take(nonce: string): Outstanding | undefined;
  authority(): Authority;
}

export const keepGrant = ({ tx, now }: Sitting, nonce: string, outstanding: Outstanding): void =>
  tx.put(OUTSTANDING, nonce, outstanding, now + KEPT_MS);

/** Spends a use of the capability, or says why the agent no longer holds it. */
function spendCapability({ tx }: Sitting, { presentation, ruling }: Authority): string | undefined {
  if (ruling.capability !== undefined && presentation.spend(tx, ruling.capability)) return undefined;
  return presentation.faults[0] ?? ruling.reasons[0] ?? 'revoked_capability';
}

/** Spends a grant, and with it the call's budgets. The tool may run only if this says so. */
export function spendGrant(
  agent: Agent,
  request: Request,
  sitting: Sitting,
  grant: unknown,
  ledger: Ledger,
): Redemption {
  const { record, state, prefix, now } = sitting;
  const { gate, conversation, subject } = agent;
  const { action, object, right, tool, server } = request;
  const end = (code: string | undefined, id?: string, nonce?: string): Redemption => {
    const [type, reasons] = code === undefined ? ['execution', undefined] : ['refusal', [code]];
    record({ type, id, conversation, subject, object, action: right, tool, server, reasons, nonce });
    return code === undefined ? { ok: true } : { ok: false, code, message: messageFor('deny', [code], '') };
  };
  const check = checkGrant(gate.keys.gate, grant, { action, conversation: prefix, now });
  if (!check.ok) return end(check.code);
  const outstanding = ledger.take(check.nonce);
  if (!outstanding) return end('grant_replayed', undefined, check.nonce);
  const { id, plan, withinBudget } = outstanding;
  const outrun = withinBudget && isOutrun(gate.policy, state, plan, now);
  const lack = outrun ? 'over_limit' : spendCapability(sitting, ledger.authority());
  if (lack === undefined) {
    expect(agent, request, sitting);
    carryOut(gate.policy, state, plan, now);
  }
  return end(lack, id, check.nonce);
}

/** Spends a grant that was handed out earlier. The capability is checked again, as it may have been revoked since. */
export function redeem(agent: Agent, request: Request, sitting: Sitting, grant: unknown): Redemption {
  const { tx, now } = sitting;
  return spendGrant(agent, request, sitting, grant, {
    take(nonce) {
      const outstanding = tx.get(OUTSTANDING, nonce) as Outstanding | undefined;
      if (outstanding) tx.delete(OUTSTANDING, nonce);
      return outstanding;
    },
    authority() {
      const [{ subject }, { object, right }] = [agent, request];
      const presentation = agent.wallet.present(tx, needOf(agent, request, now));
      const ruling = agent.gate.machine.decide({
        request: {
          subject,
          object,
          right,
          provenance: TRUSTED_PROVENANCE,
          objections: [],
          blocking: false,
          confirm: false,
        },
        capabilities: presentation.facts,
        confirmations: [],
      });
      return { presentation, ruling };
    },
  });
}
