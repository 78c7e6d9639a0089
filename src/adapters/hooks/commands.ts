import type { Json } from '../../base/json.ts';
import type { Call } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import { diskAt } from '../../gate/disk.ts';
import { analyse } from '../../shell/analyse.ts';
import { PASS, type Reply } from './event.ts';
import type { Visit } from './handle.ts';

/** The model's way to ask a person instead. It can only make a call more likely to be questioned. */
const OPT_OUT = '# no-sandbox';

const BLOCKED =
  /EAI_AGAIN|ENETUNREACH|ECONNREFUSED|EROFS|read-only file system|network is unreachable|could not resolve|name resolution/i;

export interface Confinement {
  /** The command line to run in its place. */
  readonly wrapped?: string;
  /** Why a command that the sandbox would have let pass is not put in it. */
  readonly why?: string;
}

export const isSparedBySandbox = async (conversation: Conversation, call: Call): Promise<boolean> =>
  (await conversation.preview(call)).verdict !== 'allow' &&
  (await conversation.preview({ ...call, sandboxed: true })).verdict === 'allow';

export const needsNetwork = (command: string, cwd: string): boolean =>
  analyse(command, diskAt(cwd)).contacts.length > 0;

/** A command goes into the sandbox only if that is what spares a question. */
export async function confinementFor(
  { host, gate, conversation, place, home }: Pick<Visit, 'host' | 'gate' | 'conversation' | 'place' | 'home'>,
  call: Call,
  command: string,
): Promise<Confinement> {
  if (command.trimEnd().endsWith(OPT_OUT) || !(await isSparedBySandbox(conversation, call))) return {};
  if (needsNetwork(command, call.cwd ?? place.workspace)) {
    return { why: 'part of it needs the network, so run that part as a call of its own' };
  }
  // Every host matches its own rules against the rewritten line, where they would no longer see the command.
  const spelt = command.replace(/['"\\]/g, '');
  if ((await host.restrictions(place)).some((rule) => rule.test(spelt) || rule.test(command))) {
    return { why: `one of the permission rules of ${host.name} may apply to it` };
  }
  const { sandboxFor } = await import('../sandbox/sandbox.ts');
  const sandbox = sandboxFor({ policy: gate.policy, home, cwd: place.workspace });
  return 'missing' in sandbox ? { why: sandbox.missing } : { wrapped: sandbox.wrap(command) };
}

export function sandboxNote(result: Json): Reply {
  if (!BLOCKED.test(JSON.stringify(result))) return PASS;
  const text =
    'Tidegate ran this command in a sandbox with no network, no secrets and no writes outside the workspace. ' +
    'Git commands that change the repository work as calls of their own. ' +
    `If it needs more, run it again with "${OPT_OUT}" at the end, and the user will be asked.`;
  return { kind: 'note', text };
}
