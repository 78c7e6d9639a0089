import { posix } from 'node:path';
import { checkAssignable } from './expansions.ts';
import { find } from './find.ts';
import { locate } from './paths.ts';
import { runsCode, type Site, unclear, unfollowed, unknown } from './site.ts';
import { either, type Outcome, withVariable } from './state.ts';
import { isNumber, isOneWord, LAST_JOB, mayBeOption, OPAQUE, text, textOf, type Value } from './value.ts';
import { isHarmlessVariable, movesSettings, steers } from './variables.ts';

/** Gives an outcome if it changes the shell, or else what it prints if that is known. */
type Builtin = (site: Site, words: readonly Value[]) => Outcome | Value | undefined;

function changeFolder(site: Site, words: readonly Value[]): Outcome {
  const { state, disk } = site;
  const [target = text(disk.context.home), ...extra] = textOf(words[0]) === '--' ? words.slice(1) : words;
  const path = extra.length > 0 ? undefined : textOf(target);
  const isFollowed = path !== undefined && !/^[-+]/.test(path) && (state.cwd !== undefined || path.startsWith('/'));
  const cwd = isFollowed ? posix.resolve(state.cwd ?? '/', path) : undefined;
  const real = cwd && locate(site, cwd);
  if (real && disk.staysFolder(real)) return { ok: [{ ...state, cwd }], failed: [] };
  // When the folder is missing by its spelling, bash tries the path again through links.
  const isAmbiguous = path?.includes('..') && disk.resolve(path, state.cwd) !== real;
  return { ok: [{ ...state, cwd: isAmbiguous ? undefined : cwd }], failed: [state] };
}

const exportVariables: Builtin = (site, words) => {
  let { state } = site;
  if (words.every(mayBeOption)) site.found.printsSecret = true;
  for (const word of words) {
    const spelt = word.kind === 'opaque' && !word.splits && word.start.includes('=') ? word.start : textOf(word);
    const [, name = '', value] = /^([a-z_]\w*)(?:=(?!\()(.*))?$/is.exec(spelt ?? '') ?? [];
    const known = word.kind === 'text' ? value : undefined;
    // Any later command may obey it, in this line or, where the shell lasts, in the next.
    if (steers(name, known)) runsCode(site);
    if (movesSettings(name)) site.found.movesSettings = true;
    if (value !== undefined) state = withVariable(state, name, known === undefined ? OPAQUE : text(known));
  }
  return either([state]);
};

/** Only a process that is named outright, so that no loop can sweep up the gate's own. */
const kill: Builtin = (site, words) => {
  const targets = /^-(?:\d+|[A-Z]+)$/.test(textOf(words[0]) ?? '') ? words.slice(1) : words;
  const isNamed = (word: Value): boolean => word === LAST_JOB || /^(?:[1-9]\d*|%\d*)$/.test(textOf(word) ?? '');
  return targets.length <= 8 && targets.every(isNamed)
    ? undefined
    : unclear(site, 'cannot tell which processes it ends');
};

const overwrite: Builtin = (site, words) => {
  const names = words.map((word) => textOf(word) ?? '').filter((name) => !/^-[rsv]+$/.test(name));
  for (const name of names) checkAssignable(site, name);
  // The rest of a loop can take part of a list of files, so any name may come out. Only a sandbox holds that.
  const value = site.stdin?.kind === 'paths' ? (runsCode(site) ?? text('./*')) : OPAQUE;
  return either([[...names, 'REPLY'].reduce((state, name) => withVariable(state, name, value), site.state)]);
};

const SHELL_OPTION = /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/;

const set: Builtin = (site, words) => {
  if (words.length === 0) site.found.printsSecret = true;
  const isPlain = words.every((word) => SHELL_OPTION.test(textOf(word) ?? ''));
  // With -a every later assignment is exported.
  if (/^[-+]a$/.test(words.map(textOf).join(' '))) return runsCode(site);
  return isPlain ? undefined : unclear(site, 'it changes how the shell works');
};

/** `test -v 'a[$(...)]'` runs the command in the brackets. */
const test: Builtin = (site, words) => {
  const mayRun = (word: Value, at: number): boolean => {
    const next = words[at + 1];
    const mayIndex = next !== undefined && (textOf(next)?.includes('[') ?? !(next.kind === 'opaque' && next.shape));
    if (word.kind === 'text') return word.text === '-v' && mayIndex;
    return mayBeOption(word) && (mayIndex || !isOneWord(word));
  };
  return words.some(mayRun) ? unfollowed(site, 'a word of the test could be any operator') : undefined;
};

const printf: Builtin = (site, [format]) =>
  format && (textOf(format)?.match(/^-v|%[^a-z%]*n/) ?? (format.kind !== 'text' && mayBeOption(format)))
    ? unknown(site, 'it may set a variable')
    : undefined;

const echo: Builtin = (_, words) => {
  const known = words.map(textOf);
  return known.some((word) => word === undefined || /^-|\\/.test(word)) ? undefined : text(`${known.join(' ')}\n`);
};

const evaluate: Builtin = (site, words) => {
  const known = words.map(textOf);
  if (known.includes(undefined)) return unknown(site, 'the script is only known when it runs');
  return site.script(known.join(' '), site);
};

/** The script runs later, in a folder and with variables that are not known yet. */
const trap: Builtin = (site, [script, ...signals]) => {
  if (signals.map(textOf).join() !== 'EXIT') return unknown(site, 'its script can run in the middle of the line');
  if (script?.kind !== 'text') return unknown(site, 'the script is only known when it runs');
  if (script.text !== '-') site.script(script.text, { ...site, state: { cwd: undefined, variables: new Map() } });
  return undefined;
};

const printenv: Builtin = (site, words) => {
  if (words.length === 0 || !words.every((word) => isHarmlessVariable(textOf(word) ?? '')))
    site.found.printsSecret = true;
  return undefined;
};

const leaveLoop: Builtin = (site) => void site.exits.push(site.state);

const onPath =
  (change: (path: string) => string): Builtin =>
  (_, [path, ...rest]) =>
    path?.kind === 'text' && /^[^-]/.test(path.text) && rest.length === 0 ? text(`${change(path.text)}\n`) : undefined;

/** Commands that a table cannot describe: they change the shell itself, or their output matters. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries<Builtin>({
    cd: changeFolder,
    pushd: (site, words) => changeFolder(site, words.length > 0 ? words : [OPAQUE]),
    popd: (site) => changeFolder(site, [OPAQUE]),
    pwd: ({ state }, words) => (state.cwd && words.length === 0 ? text(`${state.cwd}\n`) : undefined),
    export: exportVariables,
    kill,
    read: overwrite,
    unset: overwrite,
    set,
    test,
    '[': test,
    printf,
    echo,
    eval: evaluate,
    trap,
    printenv,
    break: leaveLoop,
    continue: leaveLoop,
    exit: (_, words) => (words.length <= 1 && words.every(isNumber) ? { ok: [], failed: [] } : undefined),
    basename: onPath(posix.basename),
    dirname: onPath(posix.dirname),
    find,
  }),
);
