import type { Json } from '../base/json.ts';
import type { PathResolver } from './path.ts';
import { canonicalHost, parseUrl } from './url.ts';

export const PLAIN_KINDS = ['email', 'url', 'host', 'path', 'account', 'text'] as const;

/** `id:NOUN` is the id or name of one sort of record. It never equals an id of another sort. */
export type Kind = (typeof PLAIN_KINDS)[number] | `id:${string}`;

export const isKind = (text: string): text is Kind =>
  (PLAIN_KINDS as readonly string[]).includes(text) || /^id:[a-z][a-z0-9_]*$/.test(text);

const MAX_VALUE = 8192;

// No quotes, comments, display names, or the `%` and `!` that old relays read as routes.
const LOCAL_PART = /^[a-z0-9_+'=-][a-z0-9._+'=-]{0,63}$/i;
const ACCOUNT_NUMBER = /^[a-z]{0,4} ?\d[a-z0-9 -]{4,48}$/i;
const payeeName = (): RegExp => /^\p{L}[\p{L}\p{N} .&'-]{0,63}$/u;

export function canonicalEmail(text: string): string | undefined {
  const at = text.indexOf('@');
  const [local, domain] = [text.slice(0, at), canonicalHost(text.slice(at + 1))];
  return at > 0 && LOCAL_PART.test(local) && domain?.includes('.') ? `${local.toLowerCase()}@${domain}` : undefined;
}

export const isAccountNumber = (text: string): boolean => ACCOUNT_NUMBER.test(text);

function canonicalAccount(text: string): string | undefined {
  if (isAccountNumber(text)) return text.replace(/[ -]/g, '').toUpperCase();
  return payeeName().test(text) ? text : undefined;
}

/** The one spelling of a value, or undefined if it does not parse or two parsers could read it differently. */
export function canonical(kind: Kind, value: Json, resolve: PathResolver): string | undefined {
  if (typeof value === 'object') return undefined;
  // Past this size a number has lost digits, and stands for its neighbours too.
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return undefined;
  const text = String(value);
  if (text === '' || text.length > MAX_VALUE) return undefined;
  switch (kind) {
    case 'email':
      return canonicalEmail(text);
    case 'url':
      return parseUrl(text)?.href;
    case 'host':
      return canonicalHost(text);
    case 'path':
      return resolve(text);
    case 'account':
      return canonicalAccount(text);
    case 'text':
      return text;
    default:
      return /\p{C}/u.test(text) ? undefined : text;
  }
}

/** The host that a canonical URL, mail address or host name is at. */
export function hostOfValue(kind: Kind, text: string): string | undefined {
  if (kind === 'url') return new URL(text).hostname;
  return kind === 'email' || kind === 'host' ? text.slice(text.indexOf('@') + 1) : undefined;
}
