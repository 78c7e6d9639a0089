import type { Verdict } from '../bundle.ts';
import type { Vocabulary } from '../vocabulary.ts';
import { all, and, any, equal, FALSE, implies, not, or, type Term, TRUE } from './smt.ts';
import { type AnyCapability, type AnyConfirmation, type AnyRequest, idOf, isOneOf } from './unknowns.ts';

// The rules as logic over names. This file knows nothing of columns, weights or the compiler.

const CHECKS = [
  'right',
  'issuer',
  'expiry',
  'revocation',
  'scope',
  'delegation',
  'signature',
  'chain',
  'attenuation',
] as const;

type Check = (typeof CHECKS)[number];

/** All that the rules ask of the capabilities and confirmations. Each fact reads "there is one that…". */
export const FACTS = [
  'held',
  'same_subject',
  'same_object',
  'matches',
  'authority',
  'confirmed',
  ...CHECKS.map((check) => `fails.${check}` as const),
] as const;

export type Fact = (typeof FACTS)[number];
export type Facts = Readonly<Record<Fact, Term>>;

export const factsBy = (termOf: (fact: Fact) => Term): Facts =>
  Object.fromEntries(FACTS.map((fact) => [fact, termOf(fact)])) as Facts;

export const together = (...parts: Facts[]): Facts => factsBy((fact) => any(parts.map((part) => part[fact])));

/** What holds of the facts of any set of capabilities. The pooling step shows that it does. */
export const consistent = (facts: Facts): Term =>
  and(
    implies(or(facts.same_subject, facts.same_object), facts.held),
    implies(facts.matches, and(facts.same_subject, facts.same_object)),
    equal(facts.matches, or(facts.authority, ...CHECKS.map((check) => facts[`fails.${check}`]))),
  );

export function factsOfCapability(words: Vocabulary, request: AnyRequest, held: AnyCapability): Facts {
  const delegate = idOf(words.rights, 'delegate');
  const passes: Record<Check, Term> = {
    right: held.holds(request.right),
    issuer: isOneOf(held.issuer, words.issuers, words.trustedIssuers),
    expiry: held.unexpired,
    revocation: not(held.revoked),
    scope: held.inScope,
    delegation: implies(
      equal(request.right, delegate),
      and(held.delegatable, held.holds(delegate), held.holds(request.handsOn)),
    ),
    signature: held.signed,
    chain: held.chainValid,
    attenuation: held.attenuated,
  };
  const subject = equal(held.subject, request.subject);
  const object = equal(held.object, request.object);
  const facts: Partial<Record<Fact, Term>> = {
    held: TRUE,
    same_subject: subject,
    same_object: object,
    matches: and(subject, object),
    authority: and(subject, object, all(Object.values(passes))),
  };
  for (const check of CHECKS) facts[`fails.${check}`] = and(subject, object, not(passes[check]));
  return factsBy((fact) => and(held.present, facts[fact] ?? FALSE));
}

export function factsOfConfirmation(words: Vocabulary, request: AnyRequest, given: AnyConfirmation): Facts {
  const confirms = and(
    given.present,
    given.signed,
    given.bound,
    isOneOf(given.issuer, words.issuers, words.trustedIssuers),
    equal(given.subject, request.subject),
    equal(given.object, request.object),
    equal(given.right, request.right),
  );
  return factsBy((fact) => (fact === 'confirmed' ? confirms : FALSE));
}

export const drivenByData = (words: Vocabulary, request: AnyRequest): Term =>
  and(
    not(isOneOf(request.provenance, words.provenances, words.trustedProvenances)),
    not(isOneOf(request.right, words.rights, ['read'])),
  );

export interface StatedRuling {
  readonly verdict: Readonly<Record<Verdict, Term>>;
  /** Both in the order in which a ruling lists them. */
  readonly trace: readonly (readonly [head: string, passed: Term])[];
  readonly reasons: readonly (readonly [code: string, given: Term])[];
}

export function statedRuling(words: Vocabulary, request: AnyRequest, facts: Facts): StatedRuling {
  const byData = drivenByData(words, request);
  const unsafe = or(byData, request.objected);
  const listed = words.highRisk.map(({ object, right }) =>
    and(equal(request.object, idOf(words.objects, object)), equal(request.right, idOf(words.rights, right))),
  );
  const highRisk = or(request.confirm, any(listed));

  const deny = or(not(facts.authority), and(unsafe, request.blocking));
  const escalate = and(not(deny), or(unsafe, highRisk), not(facts.confirmed));
  const allow = and(not(deny), not(escalate));

  // A confirmation is not asked for where it could not help.
  const askable = and(or(highRisk, and(unsafe, not(request.blocking))), not(facts.confirmed));
  const unmatched = not(facts.matches);
  const noObject = and(unmatched, facts.held, not(facts.same_object));
  const noSubject = and(unmatched, facts.held, not(noObject), not(facts.same_subject));

  type Line = readonly [head: string, passed: Term, code: string, given: Term];
  const check = (head: Check, code: string): Line => {
    const fails = facts[`fails.${head}`];
    return [head, or(facts.authority, and(facts.matches, not(fails))), code, and(not(facts.authority), fails)];
  };
  const lines: Line[] = [
    ['subject', facts.same_subject, 'subject_mismatch', noSubject],
    ['object', facts.same_object, 'object_mismatch', noObject],
    check('right', 'right_not_granted'),
    check('issuer', 'issuer_not_trusted'),
    check('expiry', 'expired_capability'),
    check('revocation', 'revoked_capability'),
    ['provenance', not(byData), 'data_has_no_authority', byData],
    ['confirmation', not(askable), 'confirmation_required', askable],
    check('scope', 'scope_violation'),
    check('delegation', 'delegation_not_allowed'),
    check('signature', 'invalid_signature'),
    check('chain', 'delegation_chain_invalid'),
    check('attenuation', 'attenuation_violation'),
    ['flow', not(request.objected), 'objections', request.objected],
  ];
  return {
    verdict: { allow, escalate, deny },
    trace: lines.map(([head, passed]) => [head, passed]),
    reasons: [
      ['missing_capability', and(unmatched, not(noObject), not(noSubject))],
      ...lines.map(([, , code, given]) => [code, and(not(allow), given)] as const),
    ],
  };
}
