import { codedError, type TidegateError } from '../base/errors.ts';
import { canonicalJson, isList, isObject, type Json, type JsonObject, own, snapshot } from '../base/json.ts';
import { shorten } from '../base/text.ts';
import type { Constraints } from '../values/constraint.ts';
import { isKeyId } from './key.ts';
import { bytesOf, isKeyText } from './primitives.ts';
import { scopeFault } from './scope.ts';

// The text form is tg1.LINKS.PROOF, where LINKS is base64url of canonical JSON and PROOF has one or more parts.

export const MAX_TOKEN = 16_384;
export const MAX_LINKS = 16;
const MAX_CAVEATS = 4;
const MAX_RIGHTS = 32;
/** The last instant that a Date can hold. */
const MAX_TIME = 8.64e15;

/** Holds only while the party with this Ed25519 public key vouches for the condition. */
export type Caveat = { readonly party: string; readonly condition: string };

export type Link = {
  readonly nonce: string;
  readonly subject: string;
  readonly rights: readonly string[];
  readonly expires: number;
  readonly depth: number;
  readonly scope?: Constraints;
  readonly uses?: number;
  readonly caveats?: readonly Caveat[];
  /** Ed25519 only: the public key that signs the next link. */
  readonly next?: string;
};

export type Root = Link & {
  readonly issuer: string;
  readonly issued: number;
  readonly key: string;
  readonly object: string;
};

export type Chain = readonly [Root, ...Link[]];

/** Well formed, and nothing more: see `examine`. */
export interface UnverifiedToken {
  readonly links: Chain;
  readonly proof: readonly string[];
}

export const lastLink = (links: Chain): Link => links.at(-1) ?? links[0];

export const isName = (value: unknown): value is string => typeof value === 'string' && /^\P{Cc}{1,512}$/u.test(value);

const isWhole = (value: Json, least: number, most: number): boolean =>
  typeof value === 'number' && Number.isInteger(value) && least <= value && value <= most;

const isCaveat = (value: Json): boolean =>
  isObject(value) && Object.keys(value).length === 2 && isKeyText(value.party) && isName(value.condition);

const isListOf = (value: Json, most: number, fits: (item: Json) => boolean): boolean =>
  isList(value) && isWhole(value.length, 1, most) && value.every(fits);

type Field = { fits(value: Json): boolean; readonly wants: string; readonly optional?: true };

const NAME: Field = { fits: isName, wants: 'text of 1 to 512 characters, with no control characters' };
const TIME: Field = { fits: (value) => isWhole(value, 0, MAX_TIME), wants: 'a time in whole epoch milliseconds' };

const LINK_FIELDS: Readonly<Record<keyof Link, Field>> = {
  nonce: NAME,
  subject: NAME,
  rights: { fits: (value) => isListOf(value, MAX_RIGHTS, isName), wants: `a list of 1 to ${MAX_RIGHTS} names` },
  expires: TIME,
  depth: { fits: (value) => isWhole(value, 0, MAX_LINKS - 1), wants: `a whole number from 0 to ${MAX_LINKS - 1}` },
  scope: { fits: isObject, wants: 'a map from argument names to tests', optional: true },
  uses: { fits: (value) => isWhole(value, 1, 2 ** 53), wants: 'a whole number from 1 up', optional: true },
  caveats: {
    fits: (value) => isListOf(value, MAX_CAVEATS, isCaveat),
    wants: `a list of 1 to ${MAX_CAVEATS} of {party: an Ed25519 public key in base64url, condition: text}`,
    optional: true,
  },
  next: { fits: isKeyText, wants: 'a public key', optional: true },
};

const ROOT_FIELDS: Readonly<Record<keyof Root, Field>> = {
  ...LINK_FIELDS,
  issuer: NAME,
  issued: TIME,
  key: { fits: isKeyId, wants: 'a key id' },
  object: NAME,
};

/** What is wrong with the link at this place in a chain, if anything. */
export function linkFault(link: JsonObject, place: number): string | undefined {
  const fields: Readonly<Record<string, Field>> = place === 0 ? ROOT_FIELDS : LINK_FIELDS;
  const stranger = Object.keys(link).find((name) => !own(fields, name));
  if (stranger !== undefined) return `"${shorten(stranger, 40)}" is not one of its fields`;
  for (const [name, { fits, wants, optional }] of Object.entries(fields)) {
    const value = link[name];
    if (value === undefined ? !optional : !fits(value)) return `${name} must be ${wants}`;
  }
  return link.scope === undefined ? undefined : scopeFault(link.scope);
}

export const malformed = (why: string): TidegateError =>
  codedError('malformed_token', `the token is malformed: ${why}`);

function checkSize(characters: number, links: number): void {
  if (characters > MAX_TOKEN) {
    throw codedError('token_too_large', `a token may have at most ${MAX_TOKEN} characters`);
  }
  if (links > MAX_LINKS) throw codedError('token_too_deep', `a token may have at most ${MAX_LINKS} links`);
}

export const encodeJson = (value: Json): string => Buffer.from(canonicalJson(value)).toString('base64url');

/** Accepts only what `encodeJson` writes, so repeated keys and second spellings never get in. */
export function decodeJson(text: string): Json {
  try {
    const value = snapshot(JSON.parse(bytesOf(text).toString()), 'token');
    if (encodeJson(value) === text) return value;
  } catch {
    // Every way of failing gets the same refusal, which quotes nothing of a possible secret.
  }
  throw malformed('it was cut short or changed');
}

/** The parts of a dotted text that follow its prefix. `kind` is the prefix without its version. */
export function partsOf(text: unknown, kind: string): string[] {
  if (typeof text !== 'string') throw malformed('it is not text');
  checkSize(text.length, 0);
  const [prefix = '', ...parts] = text.trim().split('.');
  if (prefix === `${kind}1`) return parts;
  if (prefix.startsWith(kind) && /^\d{1,4}$/.test(prefix.slice(kind.length))) {
    throw codedError('unknown_token_version', `this Tidegate reads ${kind}1 tokens, and not ${prefix}`);
  }
  throw malformed(`it does not start with "${kind}1."`);
}

export function encodeToken({ links, proof }: UnverifiedToken): string {
  const text = ['tg1', encodeJson(links), ...proof].join('.');
  checkSize(text.length, links.length);
  return text;
}

/** Throws a TidegateError whose code is the refusal. */
export function parseToken(text: unknown): UnverifiedToken {
  const [body = '', ...proof] = partsOf(text, 'tg');
  const links = decodeJson(body);
  if (!isList(links) || links.length === 0) throw malformed('it has no links');
  checkSize(0, links.length);
  for (const [place, link] of links.entries()) {
    const fault = isObject(link) ? linkFault(link, place) : 'it is not an object';
    if (fault) throw malformed(`in link ${place + 1}, ${shorten(fault, 200)}`);
  }
  if (!isKeyText(proof.at(-1))) throw malformed('it was cut short or changed');
  return { links: links as unknown as Chain, proof };
}

/** The items of a list of tokens and discharges, which commas or white space separate. */
export const splitTokens = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
