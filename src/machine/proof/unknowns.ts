import type { Bundle } from '../bundle.ts';
import type { Vocabulary } from '../vocabulary.ts';
import { any, equal, listed, type Script, type Term } from './smt.ts';

// A bundle whose every fact is left open. A name may be one of the vocabulary's, or any other.

type Terms<Name extends string> = Readonly<Record<Name, Term>>;

export type AnyRequest = Terms<'subject' | 'object' | 'right' | 'handsOn' | 'provenance'> &
  Terms<'objected' | 'blocking' | 'confirm'>;

export type AnyCapability = Terms<'present' | 'subject' | 'object' | 'issuer'> &
  Terms<'unexpired' | 'revoked' | 'inScope' | 'delegatable' | 'signed' | 'chainValid' | 'attenuated'> & {
    readonly holds: (right: Term) => Term;
  };

export type AnyConfirmation = Terms<'present' | 'subject' | 'object' | 'right' | 'issuer' | 'signed' | 'bound'>;

export interface AnyBundle {
  readonly request: AnyRequest;
  readonly capabilities: readonly [AnyCapability, AnyCapability];
  readonly confirmation: AnyConfirmation;
}

export function anyBundle(script: Script): AnyBundle {
  const open = <Name extends string>(sort: 'Bool' | 'Name', ...names: Name[]) =>
    Object.fromEntries(names.map((name) => [name, script.unknown(sort)])) as Terms<Name>;
  const capability = (): AnyCapability => ({
    ...open('Name', 'subject', 'object', 'issuer'),
    ...open('Bool', 'present', 'unexpired', 'revoked', 'inScope', 'delegatable', 'signed', 'chainValid', 'attenuated'),
    holds: script.unknownSet(),
  });
  return {
    request: {
      ...open('Name', 'subject', 'object', 'right', 'handsOn', 'provenance'),
      ...open('Bool', 'objected', 'blocking', 'confirm'),
    },
    capabilities: [capability(), capability()],
    confirmation: {
      ...open('Name', 'subject', 'object', 'right', 'issuer'),
      ...open('Bool', 'present', 'signed', 'bound'),
    },
  };
}

export const idOf = (list: readonly string[], name: string): Term => listed(list.indexOf(name));

export const isOneOf = (term: Term, list: readonly string[], names: readonly string[]): Term =>
  any(names.map((name) => equal(term, idOf(list, name))));

/** The values that the solver found. */
export interface Model {
  truth(term: Term): boolean;
}

export function bundleIn(model: Model, words: Vocabulary, { request, capabilities, confirmation }: AnyBundle): Bundle {
  const unlisted: Term[] = [];
  const name = (list: readonly string[], term: Term): string => {
    const known = list.find((_, place) => model.truth(equal(term, listed(place))));
    if (known !== undefined) return known;
    unlisted.push(term);
    let invented = `unlisted_${unlisted.findIndex((other) => model.truth(equal(term, other)))}`;
    while (list.includes(invented)) invented += '_';
    return invented;
  };
  const about = (token: Terms<'subject' | 'object'>) => ({
    subject: name(words.subjects, token.subject),
    object: name(words.objects, token.object),
  });
  const rights = [...words.rights.map((_, id) => listed(id)), request.right, request.handsOn];
  const present = ({ present }: Terms<'present'>): boolean => model.truth(present);
  return {
    request: {
      ...about(request),
      right: name(words.rights, request.right),
      handsOn: name(words.rights, request.handsOn),
      provenance: name(words.provenances, request.provenance),
      objections: model.truth(request.objected) ? ['effects_unknown'] : [],
      blocking: model.truth(request.blocking),
      confirm: model.truth(request.confirm),
    },
    capabilities: capabilities.filter(present).map((held) => ({
      ...about(held),
      rights: [...new Set(rights.filter((id) => model.truth(held.holds(id))).map((id) => name(words.rights, id)))],
      issuer: name(words.issuers, held.issuer),
      unexpired: model.truth(held.unexpired),
      revoked: model.truth(held.revoked),
      inScope: model.truth(held.inScope),
      delegatable: model.truth(held.delegatable),
      signed: model.truth(held.signed),
      chainValid: model.truth(held.chainValid),
      attenuated: model.truth(held.attenuated),
    })),
    confirmations: [confirmation].filter(present).map((given) => ({
      ...about(given),
      right: name(words.rights, given.right),
      issuer: name(words.issuers, given.issuer),
      signed: model.truth(given.signed),
      bound: model.truth(given.bound),
    })),
  };
}
