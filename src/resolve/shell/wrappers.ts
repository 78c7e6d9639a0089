import type { Command } from './command.ts';
import type { Parsed } from './options.ts';
import { runsCode, type Site, unknown } from './site.ts';
import { afterwards, either, merge, type Outcome, withoutVariable } from './state.ts';
import { ANY_WORDS, isOneWord, isTame, OPAQUE, text, textOf, type Value } from './value.ts';
import { steers } from './variables.ts';

/** Takes the assignments off the front, as env and sudo do. */
function withEnvironment(outer: Site, words: readonly Value[]): [Site, Value[]] {
  let site = outer;
  for (const [at, word] of words.entries()) {
    const start = word.kind === 'opaque' && !word.splits ? word.start : textOf(word);
    const [, name, value] = /^([^=]+)=(.*)/s.exec(start ?? '') ?? [];
    if (name === undefined) return [site, words.slice(at)];
    const steering = steers(name, word.kind === 'text' ? value : undefined) ? [...site.steering, name] : site.steering;
    site = { ...site, steering, state: withoutVariable(site.state, name) };
  }
  return [site, []];
}

/** The command that xargs runs, with what it reads put in place. */
function withInput(site: Site, { options, values }: Parsed, given: readonly Value[]): Value[] {
  const words = given.length > 0 ? given : [text('echo')];
  const items = site.stdin?.kind === 'paths' ? site.stdin : ANY_WORDS;
  if (items.kind === 'paths' && !isTame(items)) runsCode(site);
  if (!options.includes('-I')) return [...words, items];
  const marks = values.map(([, value]) => textOf(value) ?? '').filter((mark) => !/^\d+$/.test(mark));
  const [mark = ''] = marks.length === 1 && options.at(-1) === '-I' ? marks : [];
  const one = items.kind === 'paths' ? items : OPAQUE;
  return words.map((word) => (textOf(word) === mark ? one : (textOf(word)?.includes(mark) ?? true) ? ANY_WORDS : word));
}

/** Follows a command such as env, sudo, timeout or xargs to the one that it runs. */
export function runWrapped(outer: Site, name: string, command: Command, parsed: Parsed): Outcome {
  const skipped = command.first ? parsed.operands.slice(0, 1) : [];
  if (!skipped.every(isOneWord)) unknown(outer, 'cannot tell where its command starts');
  const given = parsed.operands.slice(skipped.length);
  const [site, words] = command.wraps === 'environment' ? withEnvironment(outer, given) : [outer, given];
  if (command.wraps === 'input') {
    site.invoke(withInput(site, parsed, words), { ...site, stdin: OPAQUE });
    return either([outer.state]);
  }
  if (words.length === 0 && name === 'env') site.found.printsSecret = true;
  if (words.length === 0) return either([outer.state]);
  const outcome = site.invoke(words, site);
  // Some wrappers let a builtin such as cd act on this shell, and the rest do not.
  return either(merge([outer.state], afterwards(outcome)), outcome.output);
}
