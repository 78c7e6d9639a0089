import type { Vocabulary } from '../vocabulary.ts';

/** The first columns of every token. `handover` holds the right that a request to delegate would hand on. */
export const TYPE = {
  output: 0,
  policy: 1,
  request: 2,
  handover: 3,
  objection: 4,
  blocking: 5,
  capability: 6,
  confirmation: 7,
} as const;

export type TokenType = keyof typeof TYPE;
export const TOKEN_TYPES = Object.keys(TYPE) as TokenType[];

/** `binding` ties a token to this very call: a confirmation by its action hash, a capability by its scope. */
const BITS = ['expiry', 'revoked', 'delegatable', 'confirm', 'signature', 'chain', 'attenuation', 'binding'] as const;

/** The fields that heads compare between tokens. Each has a spare column for a name outside the vocabulary. */
const COMPARED = ['subject', 'object', 'right'] as const;

export type Compared = (typeof COMPARED)[number];
type Bit = (typeof BITS)[number];

/** The column of each name. */
export type Field = ReadonlyMap<string, number>;

export interface Layout extends Readonly<Record<Compared | 'issuer' | 'provenance', Field>> {
  readonly bit: Readonly<Record<Bit, number>>;
  readonly spare: Readonly<Record<Compared, number>>;
  /** How many columns the vocabulary gives. The spare ones follow. */
  readonly width: number;
  /** The name of every column, the spare ones included. */
  readonly names: readonly string[];
}

export function layoutOf(words: Vocabulary): Layout {
  const names: string[] = [];
  const field = (prefix: string, members: readonly string[]): Field => {
    const columns = new Map<string, number>();
    for (const member of members) columns.set(member, names.push(`${prefix}.${member}`) - 1);
    return columns;
  };
  const fixed = <Name extends string>(prefix: string, members: readonly Name[]) =>
    Object.fromEntries(field(prefix, members)) as Record<Name, number>;

  field('type', TOKEN_TYPES);
  return {
    subject: field('subject', words.subjects),
    object: field('object', words.objects),
    right: field('right', words.rights),
    issuer: field('issuer', words.issuers),
    provenance: field('provenance', words.provenances),
    bit: fixed('bit', BITS),
    width: names.length,
    spare: fixed('spare', COMPARED),
    names,
  };
}

/** For a name that the vocabulary is known to hold. */
export function columnOf(field: Field, name: string): number {
  const column = field.get(name);
  if (column === undefined) throw new RangeError(`the vocabulary has no column for "${name}"`);
  return column;
}
