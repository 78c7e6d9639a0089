import { shorten, visible } from '../../base/text.ts';
import type { Call, Decision } from '../../gate/contract.ts';
import { announceCall, wasClaimed } from '../handoff.ts';
import { confinementFor, sandboxNote } from './commands.ts';
import { type HookEvent, type Kind, PASS, type Reply } from './event.ts';
import type { Visit } from './handle.ts';
import { callOf } from './route.ts';
import { keepPending, keepSession } from './session.ts';
import { searchTranscript } from './unseen.ts';

type EventOf<K extends Kind> = Extract<HookEvent, { kind: K }>;

/** Saving the position costs a write, so it waits until there is enough to skip. */
const RESCAN_BYTES = 256 * 1024;

async function absorbHostedCalls({ host, gate, conversation, session }: Visit, transcript?: string): Promise<void> {
  if (!host.hostedCalls || !transcript) return;
  const from = session.scanned[transcript] ?? 0;
  const { found, next } = searchTranscript(transcript, from, host.hostedCalls);
  if (found) await conversation.absorb('web_search', ['untrusted_input']);
  if (!found && next - from < RESCAN_BYTES) return;
  await keepSession(gate.store, conversation.id, { ...session, scanned: { ...session.scanned, [transcript]: next } });
}

function refusal({ host, place }: Visit, { id, verdict, reasons, message, objections }: Decision, why?: string): Reply {
  const aside = why ? ` It could not run in the sandbox: ${why}.` : '';
  const forModel = `${message}${aside}`;
  if (verdict !== 'escalate' || !host.asks) return { kind: 'deny', reason: forModel };
  // With nobody there, the host refuses and shows the reason to the model, which gets no operator's detail.
  if (place.env.CLAUDE_CODE_SESSION_ATTENDED === '0') return { kind: 'ask', reason: forModel };
  const details = objections.slice(0, 3).map(({ detail }) => visible(shorten(detail, 300)));
  return {
    kind: 'ask',
    reason: `Tidegate (${reasons.join(', ')}): ${details.join(' ')}${aside} More: tidegate explain ${id}`,
  };
}

export async function beforeCall(visit: Visit, { use, cwd, transcript }: EventOf<'before'>): Promise<Reply> {
  const { gate, conversation, route, session } = visit;
  await absorbHostedCalls(visit, transcript);
  if (use.mcp && route.proxied) {
    await announceCall(gate, conversation.id, use.mcp.tool, use.args);
    if (!session.unshared.includes(use.mcp.server)) return PASS;
  }
  const call = callOf(gate.policy, use, route.cwd ?? cwd);
  const { command } = use;
  const { wrapped, why } = command === undefined ? {} : await confinementFor(visit, call, command);
  const judged: Call = wrapped === undefined ? call : { ...call, sandboxed: true };
  const decision = await conversation.admit(judged);
  if (decision.verdict !== 'allow') {
    const reply = refusal(visit, decision, why);
    if (reply.kind === 'ask') {
      const pending = { cwd, question: decision.id, marks: await conversation.marksOf(call) };
      await keepPending(gate.store, conversation.id, use, pending, gate.now());
    }
    return reply;
  }
  if (command === undefined) return use.pinned ? { kind: 'rewrite', args: use.pinned } : PASS;

  // A command is labelled before it runs: a host may show its output early, and it may remove the links that it read.
  await conversation.observe(judged, { value: '' });
  const pending = wrapped === undefined ? { cwd } : { cwd, sandboxed: command };
  await keepPending(gate.store, conversation.id, { ...use, command: wrapped ?? command }, pending, gate.now());
  return wrapped === undefined ? PASS : { kind: 'rewrite', args: { command: wrapped } };
}

/** The user said yes in the host's own prompt. Admitting the call logs that, spends its budgets and uses it up. */
async function recordApproval({ gate, conversation }: Visit, question: string, call: Call): Promise<void> {
  if ((await gate.approvals.get(question))?.status !== 'waiting') return;
  await gate.approvals.answer(question, 'once');
  await conversation.admit(call);
}

export async function afterCall(visit: Visit, { use, cwd, value, isError }: EventOf<'after'>): Promise<Reply> {
  const { gate, conversation, route, session, pending } = visit;
  if (use.mcp && route.proxied) {
    if (await wasClaimed(gate, conversation.id, use.mcp.tool, use.args)) return PASS;
    const unshared = [...new Set([...session.unshared, use.mcp.server])];
    if (!isError) await keepSession(gate.store, conversation.id, { ...session, unshared });
  }
  // The event shows the command as it was rewritten, and the folder in which it ended.
  const command = pending?.sandboxed;
  const args = command === undefined ? use.args : { ...use.args, command };
  const call = callOf(gate.policy, { ...use, args }, route.cwd ?? pending?.cwd ?? cwd);
  if (pending?.marks) await conversation.mark(pending.marks);
  if (pending?.question) await recordApproval(visit, pending.question, call);
  await conversation.observe({ ...call, sandboxed: command !== undefined }, { value, isError });
  return command === undefined ? PASS : sandboxNote(value);
}
