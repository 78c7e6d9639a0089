import { mayRead, type Party } from '../kernel/labels.ts';
import type { Row } from '../policy/policy.ts';
import { type Given, spelling } from '../resolve/arguments.ts';
import { contentOf } from './content.ts';
import { planPlantedLinks, vouchForLinks } from './content-links.ts';
import { judgeFetch } from './fetches.ts';
import type { Hearing } from './hearing.ts';
import {
  clearAudience,
  clearRecipient,
  clearUnnamedAudience,
  isComposedAddress,
  placeOf,
  quoted,
  vouchForRecipient,
} from './sends.ts';
import { TARGET_STANDING, type Value } from './standing.ts';

type Parsed = readonly [given: Given, value: Value | undefined];

function vouchForTarget(hearing: Hearing, given: Given): Value | undefined {
  const { kind = 'text', standing = TARGET_STANDING } = given.rule;
  const target = hearing.standings.parse(kind, given.value);
  if (target && hearing.vouches(standing, target, true)) return target;
  const detail = `The user's latest request does not pick out ${quoted(spelling(given.value))}.`;
  hearing.object({ code: 'target_not_vouched', ...placeOf(given), detail }, target);
  return target;
}

/** Who reads each record that the call writes to. A setting's new value is a target with no readers. */
function audiencesOf(
  hearing: Hearing,
  targets: readonly Parsed[],
  addressed: boolean,
): [...Parsed, readonly Party[] | null][] {
  const { audience } = hearing.scene.tool.row;
  if (audience === 'user' || (audience !== undefined && addressed)) return [];
  return targets
    .filter(([{ rule }]) => rule.kind !== 'text')
    .map(([given, target]) => {
      const known = target && audience !== 'public' ? hearing.state.facts.get('record', target.key)?.audience : null;
      return [given, target, known ?? null];
    });
}

const takesRecipients = ({ args }: Row): boolean => Object.values(args).some(({ role }) => role === 'recipient');

/** Whether the tool hands its content on even when the call names nobody. */
function hasUnnamedAudience({ scene }: Hearing): boolean {
  const { audience, effect, tags } = scene.tool.row;
  if (audience !== undefined) return audience === 'public' || (audience === 'recipients' && effect !== 'write');
  if (scene.commands.length > 0) return false;
  return (
    effect === 'send' || effect === 'fetch' || (tags.includes('external_comm') && !takesRecipients(scene.tool.row))
  );
}

/** False if nobody but the user reads the content. */
function judgeContent(hearing: Hearing, recipients: readonly Parsed[], targets: readonly Parsed[]): boolean {
  const { audience, effect } = hearing.scene.tool.row;
  const records = audiencesOf(hearing, targets, recipients.length > 0);
  const unnamed = recipients.length + records.length === 0 && hasUnnamedAudience(hearing);
  if (audience === 'user' || (recipients.length + records.length === 0 && !unnamed)) return false;
  const content = contentOf(hearing);
  const { labels } = content;
  for (const [given, recipient] of recipients) {
    const isPlace = given.rule.kind === 'url' || given.rule.kind === 'host';
    const open = audience === 'public' || (isPlace && audience === undefined);
    if (labels) clearRecipient(hearing, given, recipient, labels, open);
    // A fetch's address has been judged already.
    if (effect !== 'fetch' && content.composed.length === 0 && isComposedAddress(hearing, recipient))
      clearRecipient(hearing, given, recipient, hearing.seen, open);
  }
  if (!labels) return true;
  // A record that only its one inside reader can see is the user's own unshared thing.
  const shared = records.filter(
    ([, , readers]) =>
      !readers || readers.length > 1 || readers.some((party) => party[0] !== '+' || !mayRead(labels.readers, party)),
  );
  for (const [given, target, readers] of shared) clearAudience(hearing, given, target, readers, labels);
  // With no recipient to give, `audience: recipients` is a service that the operator trusts, such as a search.
  const toService = unnamed && audience === 'recipients' && !takesRecipients(hearing.scene.tool.row);
  if (unnamed) clearUnnamedAudience(hearing, toService ? { ...labels, readers: null } : labels);
  const othersRead = unnamed || recipients.length + shared.length > 0;
  if (othersRead && effect !== 'fetch' && !toService) vouchForLinks(hearing, content);
  return othersRead;
}

/** Judges a call by the roles that its row gives its arguments. */
export function judgeDescribed(hearing: Hearing): void {
  const { args, tool } = hearing.scene;
  const vouch = tool.row.effect === 'fetch' ? judgeFetch : vouchForRecipient;
  const recipients = args.withRole('recipient').map((given): Parsed => [given, vouch(hearing, given)]);
  const targets = args.withRole('target').map((given): Parsed => [given, vouchForTarget(hearing, given)]);
  if (!judgeContent(hearing, recipients, targets))
    planPlantedLinks(
      hearing,
      targets.map(([, target]) => target),
    );
}

/** Whoever a record is opened to reads what is written to it later. */
export function planShares({ scene, standings, plan }: Hearing): void {
  let parties: Party[] | undefined;
  for (const { rule, value } of scene.args.all.filter((given) => given.rule.shared)) {
    const record = standings.parse(rule.kind ?? 'text', value);
    parties ??= scene.args.withRole('recipient').map((given) => {
      const recipient = standings.parse(given.rule.kind ?? 'text', given.value);
      return recipient ? standings.partyOf(recipient) : '-unknown';
    });
    if (record) plan.shares.push({ record: record.key, parties });
  }
}
