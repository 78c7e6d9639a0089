import { canonicalJson } from '../base/json.ts';
import { shorten } from '../base/text.ts';
import type { Objection } from '../kernel/codes.ts';
import type { Row } from '../policy/policy.ts';
import { hasTag } from '../resolve/tool.ts';
import type { Hearing } from './hearing.ts';
import { guardSecrets } from './sends.ts';

/** An added tag can turn a read into a fetch or a fetch into a send, never the other way. */
function isFetch(row: Row): boolean {
  const tags = new Set([...row.tags, ...row.addedTags]);
  return row.effect !== 'send' && tags.size === 2 && tags.has('untrusted_input');
}

function objectToThisCall(hearing: Hearing, objection: Objection): void {
  const call = `${hearing.scene.fullName} ${canonicalJson(hearing.scene.tool.args)}`;
  hearing.objectUnlessApproved(objection, 'call', call, `exactly the call ${shorten(call, 300)}`);
}

/** Judges what a row says only by its tags. */
export function judgeTags(hearing: Hearing): void {
  const { scene, seen } = hearing;
  const { name, row } = scene.tool;
  if (row.detail === 'undeclared') {
    const detail = `The policy does not declare ${name}, so it could send or change anything.`;
    objectToThisCall(hearing, { code: 'effects_unknown', detail, fix: `add a row for ${name} under tools` });
    return;
  }
  if (row.effect === 'delete' || hasTag(row, 'destructive')) {
    hearing.object({ code: 'irreversible', detail: `${name} deletes for good or changes a credential.` });
  }
  const sendsUndescribed =
    row.detail === 'tags' ? hasTag(row, 'external_comm') : row.addedTags.includes('external_comm');
  if (!sendsUndescribed) return;
  const fix = `give the arguments of ${name} their roles, so that the gate can see where it sends`;
  if (row.detail === 'described' || !isFetch(row)) {
    hearing.object({
      code: 'destination_not_vouched',
      detail: `${name} sends data out, and its row does not say where.`,
      fix,
    });
    guardSecrets(hearing, seen);
  } else if (seen.readers) {
    const before = hearing.objections.length;
    const detail = `The arguments of ${name} leave the machine, and the agent has seen private data.`;
    objectToThisCall(hearing, { code: 'destination_not_vouched', detail, fix });
    if (hearing.objections.length > before) guardSecrets(hearing, seen);
  }
}
