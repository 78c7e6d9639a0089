import type { Word, WordPart } from 'unbash';
import { expandBraces } from './braces.ts';
import { expansion, walkInside } from './expansions.ts';
import { escapePattern, expandPattern, isPattern, unescapePattern } from './glob.ts';
import { differs, runsCode, type Site, unknown } from './site.ts';
import { ANY_WORDS, isTame, OPAQUE, type Opaque, type Paths, text, textOf, type Value } from './value.ts';

const MAX_FIELDS = 1000;

/** A stretch of a word: a pattern with its quoted characters escaped, a gap between fields, or a run-time value. */
type Piece = string | { readonly kind: 'gap' } | Opaque | Paths;

const literal = (known: string): Piece => escapePattern(known);

function quoted(site: Site, part: WordPart): Piece[] {
  switch (part.type) {
    case 'Literal':
    case 'Glob':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      if (part.value.includes('\0')) unknown(site, 'a word holds a NUL character');
      return [literal(part.value)];
    case 'DoubleQuoted':
    case 'LocaleString':
      return ['', ...part.parts.flatMap((child) => quoted(site, child))];
    case 'BraceExpansion':
      walkInside(site, part, joinWord);
      return [part.parts || /[\\'"]/.test(part.text) ? OPAQUE : literal(part.text)];
    default: {
      const value = expansion(site, part, joinWord);
      if (value.kind === 'paths') return [OPAQUE];
      if (value.kind === 'text') return [literal(value.text)];
      return [value.shape && value.splits ? { ...value, splits: false } : value];
    }
  }
}

/** The alternatives that an unquoted part gives. Only braces give more than one. */
function unquoted(site: Site, part: WordPart): Piece[][] {
  if (part.type === 'Glob' && !/[$`'"{]/.test(part.text)) return [[part.text]];
  if (part.type === 'BraceExpansion' && !part.parts) {
    return expandBraces(part.text)?.map((choice) => (choice ? [choice] : [])) ?? [[ANY_WORDS]];
  }
  if (['Literal', 'SingleQuoted', 'AnsiCQuoted', 'DoubleQuoted', 'LocaleString'].includes(part.type)) {
    return [quoted(site, part)];
  }
  const value = expansion(site, part, joinWord);
  if (value.kind === 'opaque') return [[value.shape ? value : ANY_WORDS]];
  // Zsh splits no variable, splits a command's output in its own way, and takes neither for a pattern.
  const isList = value.kind === 'paths' ? part.type !== 'CommandExpansion' : /[ \t\n]/.test(value.text);
  if (isList || isPattern(textOf(value) ?? '')) differs(site, part.text);
  if (value.kind === 'paths' && !isTame(value)) runsCode(site);
  if (value.kind === 'paths') return [[value]];
  // Shells disagree on what a backslash in such text escapes.
  if (value.text.includes('\\')) return [[ANY_WORDS]];
  const fields = value.text.split(/[ \t\n]+/);
  return [
    fields.flatMap((field, at): Piece[] => [...(at > 0 ? [{ kind: 'gap' } as const] : []), ...(field ? [field] : [])]),
  ];
}

/** The parts of a word, with a leading `~` replaced. */
function partsOf(site: Site, word: Word): readonly WordPart[] {
  // Some fields are getters, which a spread would lose.
  const parts = word.parts ?? [{ type: 'Literal', text: word.text, value: word.value, pos: word.pos, end: word.end }];
  const [first, ...rest] = parts;
  if (first?.type !== 'Literal') return parts;
  const [, name = '', after] = /^(\w+=)?~(\/|$|.)/s.exec(first.text) ?? [];
  if (after === undefined) return parts;
  if (name) differs(site, word.text);
  if (after !== '/' && (after !== '' || rest.length > 0)) unknown(site, `cannot tell whose folder ${word.text} is`);
  return [
    { ...first, text: first.text, value: name + site.disk.context.home + first.value.slice(name.length + 1) },
    ...rest,
  ];
}

/** Zsh expands a leading `~` or `=` last, even after an empty part. `=` and a rule such as `===` name no program. */
function checkStart(site: Site, word: Word, pieces: readonly Piece[]): void {
  const first = pieces.find((piece) => piece !== '');
  const isPlain = /^(?:['"\\][~=]|"[^"]*"$|=$|==[\w=-]*$)/.test(word.text);
  if (typeof first === 'string' && /^[~=]/.test(first) && !isPlain) differs(site, word.text);
}

function runTimeValue(pieces: readonly Piece[]): Value {
  const known = pieces.filter((piece) => typeof piece === 'string').join('');
  const others = pieces.filter((piece) => typeof piece !== 'string');
  const [only] = others;
  if (others.length === 1 && known === '' && only && only.kind !== 'gap') return only;
  const isRevision = others.every((piece) => piece.kind === 'opaque' && piece.shape === 'revision');
  if (isRevision && /^(?:\w+\/)?[\w.^~]*$/.test(known)) return { ...OPAQUE, shape: 'revision' };
  const start = pieces.slice(0, pieces.indexOf(only as Piece)).join('');
  const splits = isPattern(known) || others.some((piece) => piece.kind !== 'opaque' || piece.splits);
  return { kind: 'opaque', start: unescapePattern(start), splits };
}

function fieldValue(site: Site, pieces: readonly Piece[]): Value {
  if (pieces.some((piece) => typeof piece !== 'string')) return runTimeValue(pieces);
  const pattern = pieces.join('');
  site.found.spend(1 + Math.floor(pattern.length / 100));
  const spelt = unescapePattern(pattern);
  if (!isPattern(pattern)) return text(spelt);
  const matches = expandPattern(site, pattern);
  if (!matches) return { ...ANY_WORDS, start: spelt.replace(/[*?[].*/s, '') };
  if (matches.length === 0) return text(spelt);
  // A lone match is sure unless a class was only guessed at, or the line makes or removes the file.
  const [match = ''] = matches;
  const real = site.disk.resolve(match, site.state.cwd);
  const isSure = matches.length === 1 && !pattern.includes('[') && real && !site.disk.isChanged(real);
  return isSure ? text(match) : { kind: 'paths', paths: matches };
}

/** A word as the arguments that it becomes. */
export function expandWord(site: Site, word: Word): Value[] {
  // Braces are expanded first, and can complete a variable's name or uncover a `~`.
  const hasBraces = word.parts?.some(({ type }) => type === 'BraceExpansion');
  if (hasBraces && /\$\w+\{|\}~/.test(word.text)) unknown(site, `cannot expand ${word.text}`);
  if ((word.parts?.length ?? 0) > MAX_FIELDS) throw new Error(`a word has over ${MAX_FIELDS} parts`);
  let alternatives: Piece[][] = [[]];
  for (const part of partsOf(site, word)) {
    const choices = unquoted(site, part);
    if (alternatives.length * choices.length > MAX_FIELDS)
      throw new Error(`a word expands to over ${MAX_FIELDS} words`);
    site.found.spend(Math.ceil((alternatives.length * choices.length * (1 + (alternatives[0]?.length ?? 0))) / 20));
    alternatives = alternatives.flatMap((before) => choices.map((choice) => [...before, ...choice]));
  }
  return alternatives.flatMap((pieces) => {
    checkStart(site, word, pieces);
    // Only zsh keeps the empty word of `{,a}`.
    if (hasBraces && pieces.length === 0) differs(site, word.text);
    const fields: Piece[][] = [[]];
    for (const piece of pieces) {
      if (typeof piece !== 'string' && piece.kind === 'gap') fields.push([]);
      else fields.at(-1)?.push(piece);
    }
    return fields.filter((field) => field.length > 0).map((field) => fieldValue(site, field));
  });
}

/** Parts as one string, with no splitting or matching, as in a here-document. */
export function joinParts(site: Site, parts: readonly WordPart[], word?: Word): Value {
  const pieces = parts.flatMap((part) => quoted(site, part));
  if (word) checkStart(site, word, pieces);
  if (pieces.some((piece) => typeof piece !== 'string')) {
    const value = runTimeValue(pieces);
    return value.kind === 'opaque' && value.splits ? { ...value, splits: false } : value;
  }
  const joined = unescapePattern(pieces.join(''));
  site.found.spend(Math.floor(joined.length / 100));
  return text(joined);
}

/** A word as one string, as in an assignment. */
export const joinWord = (site: Site, word: Word): Value => joinParts(site, partsOf(site, word), word);
