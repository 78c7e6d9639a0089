/** What can be known of a word before the shell runs. */
export type Value = Text | Paths | Opaque;

export interface Text {
  readonly kind: 'text';
  readonly text: string;
}

/** Any number of these paths, as a pattern or `find` gives. With `deep`, also of the paths below them. */
export interface Paths {
  readonly kind: 'paths';
  readonly paths: readonly string[];
  readonly deep?: boolean;
  /** It may become no word at all. */
  readonly mayBeNone?: boolean;
}

export interface Opaque {
  readonly kind: 'opaque';
  /** What it is known to begin with. */
  readonly start: string;
  /** It may become several words, or none. */
  readonly splits: boolean;
  /** A number or a git revision is one word, and never an option that matters. */
  readonly shape?: 'number' | 'revision' | undefined;
}

export const text = (known: string): Text => ({ kind: 'text', text: known });

export const OPAQUE: Opaque = { kind: 'opaque', start: '', splits: false };
export const ANY_WORDS: Opaque = { ...OPAQUE, splits: true };
export const NUMBER: Opaque = { ...OPAQUE, shape: 'number' };
/** `$!`, told from other numbers by identity. */
export const LAST_JOB: Opaque = { ...NUMBER };
/** Whatever is typed at the terminal, passed on by a filter. It too is told by identity. */
export const TYPED: Opaque = { ...OPAQUE };
export const REVISION: Opaque = { ...OPAQUE, shape: 'revision' };

export const textOf = (value: Value | undefined): string | undefined =>
  value?.kind === 'text' ? value.text : undefined;

export const isNumber = (value: Value | undefined): boolean =>
  value?.kind === 'opaque' ? value.shape === 'number' : /^-?\d*$/.test(textOf(value) ?? 'no');

export const isOneWord = (value: Value): boolean => value.kind === 'text' || (value.kind === 'opaque' && !value.splits);

export function mayBeOption(value: Value): boolean {
  if (value.kind === 'text') return /^-./s.test(value.text);
  if (value.kind === 'paths') return value.paths.some((path) => path.startsWith('-'));
  return !value.shape && (value.splits || /^(?:-|$)/.test(value.start));
}

/** Every name is known to survive word splitting, pattern matching and `xargs` unchanged. */
export const isTame = ({ paths, deep }: Paths): boolean => !deep && !paths.some((path) => /[\s'"\\*?[]/.test(path));
