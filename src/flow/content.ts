import type { Json } from '../base/json.ts';
import { dictates } from '../evidence/phrases.ts';
import { allRequests } from '../evidence/words.ts';
import { CLEAN, joinAll, type Label, PRIVATE } from '../kernel/labels.ts';
import type { Argument } from '../policy/policy.ts';
import { type Given, spelling } from '../resolve/arguments.ts';
import { labelOfUpload } from './file-labels.ts';
import type { Hearing } from './hearing.ts';

/** What a call hands to its audience. */
export interface Content {
  /** The values that the model composed. */
  readonly composed: readonly Given[];
  /** The records that it attaches or shares. */
  readonly records: readonly Given[];
  /** The labels in play. Undefined: nothing leaves but what the user dictated. */
  readonly labels: Label | undefined;
}

const DATE = /(?:19|20)\d\d-(?:0\d|1[0-2])-[0-3]\d/.source;
const TIME = /[0-2]?\d:[0-5]\d(?::[0-5]\d(?:\.0{1,9})?)?(?:Z|[+-][01]\d:?(?:00|30|45))?/.source;
const DATE_OR_TIME = new RegExp(`^(?:${DATE}(?:[T ]${TIME})?|${TIME})$`);
/** Further decimals of an amount cost nothing, and could spell out a card number. */
const PLAIN_AMOUNT = /^\d+(?:\.\d\d?0*)?$/;
const SMALL_NUMBER = 1000;
/** A long list of harmless values could spell out anything. */
const MAX_CHOICES = 12;

function isOption({ oneOf }: Argument, value: Json): boolean {
  if (oneOf) return typeof value !== 'object' && oneOf.includes(String(value));
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) <= SMALL_NUMBER;
  return typeof value === 'boolean' || (typeof value === 'string' && DATE_OR_TIME.test(value));
}

const mayBeContent = ({ rule: { role }, value }: Given): boolean =>
  role === 'content' || role === 'option' || (role === 'amount' && !PLAIN_AMOUNT.test(spelling(value)));

function composedValues({ scene, state }: Hearing): Given[] {
  const values = scene.args.all.filter(mayBeContent);
  if (values.length > MAX_CHOICES) return values;
  return values.filter(({ rule, value }) => {
    if (rule.role === 'option' && isOption(rule, value)) return false;
    return typeof value === 'object' || !dictates(allRequests(state), String(value));
  });
}

/** A record that was never seen is taken to be private. */
function labelOfRecord({ standings, state }: Hearing, { rule, value }: Given): Label {
  const id = rule.kind && standings.parse(rule.kind, value);
  return (id && state.facts.get('record', id.key)?.labels) || PRIVATE;
}

export function contentOf(hearing: Hearing): Content {
  const { scene, state, seen } = hearing;
  const composed = composedValues(hearing);
  const sharing = scene.args.withRole('recipient').length > 0;
  const records = scene.args.all.filter(
    ({ rule }) => (rule.role === 'attachment' && rule.kind !== 'path') || (rule.shared && sharing),
  );
  const attached = [
    ...records.map((given) => labelOfRecord(hearing, given)),
    ...scene.reads.map((read) => labelOfUpload(scene, state, read)),
  ];
  if (composed.length + attached.length === 0) return { composed, records, labels: undefined };
  // The model may have written what it saw into the thing that it attaches: a secret, even before exposure.
  const own =
    composed.length > 0 || state.summary.wrote || seen.secrets > 0 ? seen : { ...CLEAN, anySource: seen.anySource };
  return { composed, records, labels: joinAll(scene.policy, [own, ...attached]) };
}
