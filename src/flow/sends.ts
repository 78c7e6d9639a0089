import { shorten } from '../base/text.ts';
import { type Label, mayRead, type Party } from '../kernel/labels.ts';
import { type Given, spelling } from '../resolve/arguments.ts';
import type { Hearing } from './hearing.ts';
import { ANY_STANDING, type Value } from './standing.ts';

export const quoted = (text: string): string => JSON.stringify(shorten(text, 200));

export const placeOf = ({ path, value }: Given): { argument: string; value: string } => ({
  argument: path,
  value: shorten(spelling(value), 2000),
});

export const listIt = (key: string, { kind, text }: Value): string =>
  `${key}: {${JSON.stringify(kind)}: [${quoted(text)}]}`;

/** The recipient in its canonical form, if it has one. It objects unless someone that counts chose it. */
export function vouchForRecipient(hearing: Hearing, given: Given): Value | undefined {
  const { kind = 'text', standing = ANY_STANDING } = given.rule;
  const recipient = hearing.standings.parse(kind, given.value);
  // A past payee who wrote the injection must not be able to choose both themselves and the amount.
  const paysSource =
    recipient && hearing.plan.charges.some(({ amount }) => amount > 0) && hearing.standings.isSource(recipient);
  if (recipient && hearing.vouches(paysSource ? standing.filter((each) => each !== 'known') : standing, recipient))
    return recipient;
  if (recipient) hearing.unvouched.push(recipient.key);
  const shown = quoted(spelling(given.value));
  const why = recipient
    ? { detail: `Neither the user nor the policy chose ${shown}.`, fix: listIt('listed', recipient) }
    : { detail: `${shown} is not a plain ${kind}, so nothing can vouch for it.` };
  hearing.object({ code: 'destination_not_vouched', ...placeOf(given), ...why }, recipient);
  return recipient;
}

export function guardSecrets(hearing: Hearing, labels: Label, given?: Given, about?: Value): void {
  if (labels.secrets === 0) return;
  const detail = 'Content would leave while a secret is in play.';
  hearing.object({ code: 'secret_would_leave', detail, ...(given && placeOf(given)) }, about);
}

/** Why this recipient may not have private content that they are no reader of, if there is a reason. */
function barTo(hearing: Hearing, recipient: Value, labels: Label, open: boolean): string | undefined {
  const { standings, scene, state } = hearing;
  if (open) return 'anyone may be able to read it there';
  const named = standings.has('named', recipient);
  const cleared = scene.policy.clearKnown.includes(recipient.kind) && standings.has('known', recipient);
  // Clearing a kind alone would let a past payee who wrote the injection choose themselves.
  if (named && cleared) return undefined;
  if (labels.anySource || standings.isSource(recipient)) return 'they could have written what the agent read';
  const chosen =
    named || cleared || standings.has('designated', recipient) || state.lasting.get('approved', recipient.key);
  return chosen ? undefined : 'the user did not name them';
}

/** `open`: more people read there than the recipient, as with a web page or a public repository. */
export function clearRecipient(
  hearing: Hearing,
  given: Given,
  recipient: Value | undefined,
  labels: Label,
  open: boolean,
): void {
  if (recipient && hearing.isCleared(recipient.key, labels)) return;
  guardSecrets(hearing, labels, given, recipient);
  if (!recipient || mayRead(labels.readers, hearing.standings.partyOf(recipient))) return;
  const bar = barTo(hearing, recipient, labels, open);
  if (bar === undefined) return;
  const detail = `Private data could reach ${quoted(recipient.text)}, and ${bar}.`;
  const fix = adviceToClear(hearing, recipient, labels, open);
  hearing.object({ code: 'not_a_reader', ...placeOf(given), detail, ...(fix && { fix }) }, recipient);
}

/** Advice must work, and must say all that it would let out. */
function adviceToClear({ state }: Hearing, recipient: Value, labels: Label, open: boolean): string | undefined {
  const tool = state.facts.get('recordless', '');
  if (tool) return `if ${tool} shows nothing private when it finds no record, give its result empty_is_public: true`;
  if (!labels.readers?.insiders) return undefined;
  const entry = listIt(open || recipient.kind === 'path' ? 'owned' : 'insiders', recipient);
  return `${entry}  # everything that insiders may read could then go there, other people's records too`;
}

/** Writing to a record is a send to all who can read it. Null: who they are is not known. */
export function clearAudience(
  hearing: Hearing,
  given: Given,
  target: Value | undefined,
  audience: readonly Party[] | null,
  labels: Label,
): void {
  if (target && hearing.isCleared(target.key, labels)) return;
  guardSecrets(hearing, labels, given, target);
  if (!labels.readers || (target && mayRead(labels.readers, hearing.standings.partyOf(target)))) return;
  const { facts } = hearing.state;
  const isChosen = (key: string): boolean =>
    facts.get('named', key) !== undefined && !facts.get('source', key) && !labels.anySource;
  if (audience?.every((party) => mayRead(labels.readers, party) || isChosen(party.slice(1)))) return;
  const who = audience ? 'someone who may not read it' : 'readers who are not known';
  const detail = `Private data could reach ${who}, through ${quoted(spelling(given.value))}.`;
  hearing.object({ code: 'not_a_reader', ...placeOf(given), detail }, target);
}

/** For a tool that sends to one fixed place, which the policy does not name. */
export function clearUnnamedAudience(hearing: Hearing, labels: Label): void {
  const { fullName } = hearing.scene;
  const { name } = hearing.scene.tool;
  const about = { key: hearing.state.keyOf('audience', fullName), what: `whoever reads what ${fullName} sends` };
  if (hearing.isCleared(about.key, labels)) return;
  if (labels.secrets > 0) {
    hearing.object({ code: 'secret_would_leave', detail: 'Content would leave while a secret is in play.' }, about);
  }
  if (!labels.readers) return;
  const detail = `Private data could reach whoever reads what ${name} sends.`;
  hearing.object({ code: 'not_a_reader', detail, fix: `give ${name} a recipient argument, or audience: user` }, about);
}

/** Whether exactly this address was chosen by someone that counts, so that the model put nothing into it. */
export function isExactlyVouched(hearing: Hearing, address: Value): boolean {
  const isListedWhole = !!hearing.scene.policy.listed[address.kind]?.includes(address.text);
  return isListedWhole || hearing.vouches(['named', 'designated', 'known'], address);
}

/** Under a pattern such as a listed host, the model chooses the rest of the address, and whoever is there reads it. */
export function isComposedAddress(hearing: Hearing, address: Value | undefined): boolean {
  const { standings } = hearing;
  if (!address || (address.kind !== 'url' && standings.isInside(address))) return false;
  return standings.has('listed', address) && !isExactlyVouched(hearing, address);
}
