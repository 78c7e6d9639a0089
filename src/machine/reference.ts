import type { Bundle, CapabilityFacts, ConfirmationFacts, RequestFacts, Ruling } from './bundle.ts';
import { CONDITIONS, type Condition, HEADS, type HeadName, MISSING_CAPABILITY, REASON_OF } from './heads.ts';
import { DELEGATE_RIGHT, PASSIVE_RIGHT, type Vocabulary } from './vocabulary.ts';

// The specification: plain code over names, which shares no logic with the compiler.

function conditionsOf(words: Vocabulary, request: RequestFacts, held: CapabilityFacts): Record<Condition, boolean> {
  const mayHandOn =
    held.delegatable && held.rights.includes(DELEGATE_RIGHT) && held.rights.includes(request.handsOn ?? DELEGATE_RIGHT);
  return {
    right: held.rights.includes(request.right),
    issuer: words.trustedIssuers.includes(held.issuer),
    expiry: held.unexpired,
    revocation: !held.revoked,
    scope: held.inScope,
    delegation: request.right !== DELEGATE_RIGHT || mayHandOn,
    signature: held.signed,
    chain: held.chainValid,
    attenuation: held.attenuated,
  };
}

const confirms = (words: Vocabulary, request: RequestFacts, confirmation: ConfirmationFacts): boolean =>
  confirmation.signed &&
  confirmation.bound &&
  words.trustedIssuers.includes(confirmation.issuer) &&
  confirmation.subject === request.subject &&
  confirmation.object === request.object &&
  confirmation.right === request.right;

export function decideByReference(words: Vocabulary, { request, capabilities, confirmations }: Bundle): Ruling {
  const checked = capabilities.map((held) => ({
    subject: held.subject === request.subject,
    object: held.object === request.object,
    ...conditionsOf(words, request, held),
  }));
  const first = checked.findIndex((heads) => Object.values(heads).every(Boolean));
  const authority = first >= 0;
  const matching = checked.filter((heads) => heads.subject && heads.object);

  const provenance = words.trustedProvenances.includes(request.provenance) || request.right === PASSIVE_RIGHT;
  const flow = request.objections.length === 0;
  const safe = provenance && flow;
  const highRisk =
    request.confirm || words.highRisk.some(({ object, right }) => object === request.object && right === request.right);
  const confirmed = confirmations.some((confirmation) => confirms(words, request, confirmation));
  // Under `blocking` no confirmation would make an unsafe call pass, so none is asked for.
  const unconfirmed = (highRisk || (!safe && !request.blocking)) && !confirmed;

  const denied = !authority || (!safe && request.blocking);
  const verdict = denied ? 'deny' : unconfirmed ? 'escalate' : 'allow';

  const passed = new Set<HeadName>();
  if (checked.some((heads) => heads.subject)) passed.add('subject');
  if (checked.some((heads) => heads.object)) passed.add('object');
  if (provenance) passed.add('provenance');
  if (!unconfirmed) passed.add('confirmation');
  if (flow) passed.add('flow');
  for (const head of CONDITIONS) {
    if (authority || (matching.length > 0 && matching.every((heads) => heads[head]))) passed.add(head);
  }

  const reasons: string[] = [];
  if (matching.length === 0) {
    const unmatched = (['object', 'subject'] as const).find((head) => !passed.has(head));
    reasons.push(unmatched && capabilities.length > 0 ? REASON_OF[unmatched] : MISSING_CAPABILITY);
  }
  const reported = matching.length > 0 ? HEADS : (['provenance', 'confirmation', 'flow'] as const);
  for (const head of reported) {
    if (!passed.has(head)) reasons.push(...(head === 'flow' ? request.objections : [REASON_OF[head]]));
  }

  return {
    verdict,
    reasons: verdict === 'allow' ? [] : [...new Set(reasons)],
    trace: HEADS.map((head) => ({ head, passed: passed.has(head) })),
    capability: authority ? first : undefined,
  };
}
