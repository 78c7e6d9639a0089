import { BUILTINS } from './builtins.ts';
import { type Command, lists, lookUp, type Nature, type Trait } from './command.ts';
import { COMMANDS } from './commands/index.ts';
import { checkHooks } from './git-hooks.ts';
import { reachGitHub } from './github.ts';
import { type Argument, castOperands, natureOf, parseOptions } from './options.ts';
import { outputOf } from './output.ts';
import { inFolder } from './paths.ts';
import { inspectUndescribed, isInstalledInProject, programName } from './project-code.ts';
import { changesSettings, checkSettings, printGitConfig, reachRemote, writeClone, writeGitConfig } from './remotes.ts';
import { noteRefs, touchRoot } from './repository.ts';
import { applyRoles, type Call } from './roles.ts';
import { runsCode, runsProgram, type Site, unclear, unfollowed, unknown } from './site.ts';
import { either, type Outcome } from './state.ts';
import { mayBeOption, text, textOf, type Value } from './value.ts';
import { runWrapped } from './wrappers.ts';

const MAX_DEPTH = 120;
/** With only these, an interpreter shows its prompt. */
const PROMPT_OPTION = /^-[aqBEIOSsu]*$/;

const TRAITS: Partial<Record<Trait, (call: Call) => void>> = {
  runs: ({ site }) => runsProgram(site),
  irreversible: ({ site }) => site.found.note('irreversible', site.part),
  touchesGate: ({ site }) => site.found.note('touchesGate', site.part),
  interactive: ({ site }) => site.found.note('interactive', site.part),
  unknown: ({ site }) => unknown(site, 'what it does depends on more than its words'),
  unclear: ({ site }) => unclear(site, 'what it does depends on more than its words'),
  unfollowed: ({ site }) => unfollowed(site, 'what it does to the shell is not followed'),
  lingers: ({ site }) => Object.assign(site.found, { lingers: true }),
  hidesOrigins: ({ site }) => Object.assign(site.found, { hidesOrigins: true }),
  reshapes: (call) => {
    if (!call.arguments.some(([role]) => role === 'edit' || role.startsWith('read')))
      call.site.found.hidesOrigins = true;
  },
  printsSecret: ({ site }) => Object.assign(site.found, { printsSecret: true }),
  printsUntrusted: ({ site }) => Object.assign(site.found, { printsUntrusted: true }),
  readsRepository: ({ site }) => touchRoot(site, 'reads'),
  readsEveryRef: ({ site }) => noteRefs(site, 'read', '*'),
  checksOutProposal: ({ site }) => noteRefs(site, 'receive', 'HEAD'),
  writesRepository: ({ site }) => touchRoot(site, 'writes'),
  cleansRepository: ({ site }) => touchRoot(site, 'deletes'),
  writesGitConfig: writeGitConfig,
  printsGitConfig: printGitConfig,
  printsRemotes: printGitConfig,
  reachesRemote: reachRemote,
  clonesFromGitHub: (call) => writeClone(call, 'repository'),
  reachesGitHub: reachGitHub,
};

function applyTraits(call: Call, { registry, hooks, prompts }: Nature): void {
  if (prompts) call.site.found.prompts = true;
  if (hooks || call.does.has('readsRepository') || call.does.has('writesRepository')) checkHooks(call, hooks);
  if (registry)
    call.site.found.contact({ action: call.does.has('sends') ? 'send' : 'fetch', kind: 'host', address: registry });
  for (const trait of call.does) TRAITS[trait]?.(call);
}

/** A command that runs code can do anything a sandbox lets it, so only its subcommand and a few options matter. */
function runCode(site: Site, command: Command, words: readonly Value[]): void {
  const known = words.map((word) => textOf(word) ?? '');
  const operands = words.filter((word) => !mayBeOption(word) && textOf(word) !== '-');
  // An operand before the subcommand may be an option's value.
  const at = known.findIndex(
    (word, index) => lookUp(command.sub ?? {}, word) && (index === 0 || known[0]?.startsWith('-')),
  );
  const sub = lookUp(command.sub ?? {}, known[at] ?? '');
  const interprets = command.does?.includes('interprets');
  const own = interprets && operands[0] ? known.slice(0, words.indexOf(operands[0])) : known;
  const nature = natureOf(command, { options: own.map((word) => word.replace(/=.*/s, '')), operands });
  const does = new Set(nature.does);
  if (interprets && !site.stdin && known.every((word) => PROMPT_OPTION.test(word))) does.add('interactive');
  applyTraits({ site, does, arguments: [] }, nature);
  if (sub) runCode(site, sub, words.slice(at + 1));
}

function described(
  outer: Site,
  name: string,
  command: Command,
  words: readonly Value[],
  given: readonly Argument[],
): Outcome {
  if (command.inert) {
    applyTraits({ site: outer, does: new Set(command.does), arguments: [] }, command);
    return either([outer.state]);
  }
  const parsed = parseOptions(outer, command, words);
  const folders = parsed.values.filter(([role]) => role === 'folder');
  const site = folders.reduce((inside, [, folder]) => inFolder(inside, textOf(folder)), outer);
  const nature = natureOf(command, parsed);
  const [word, ...rest] = parsed.operands;
  const sub = command.sub && lookUp(command.sub, textOf(word) ?? '');
  if (sub) return either([outer.state], described(site, name, sub, rest, [...given, ...parsed.values]).output);

  const wraps = command.wraps && !nature.rest;
  const operands = wraps ? [] : castOperands(site, nature, parsed.operands);
  const call = { site, does: new Set(nature.does), arguments: [...given, ...parsed.values, ...operands] };
  if (call.does.has('interprets') && !site.stdin) call.does.add('interactive');
  if (changesSettings(call)) call.does.add('writesGitConfig');
  applyRoles(call);
  checkSettings(call);
  applyTraits(call, nature);
  // It may have set any variable, as `declare` does.
  if (call.does.has('unfollowed')) return either([{ ...outer.state, variables: new Map() }]);
  if (!wraps) return either([outer.state], outputOf(call, command, parsed.options));
  const outcome = runWrapped(site, name, command, parsed);
  return site === outer ? outcome : either([outer.state]);
}

/** Git and gh have many prompts, so a form that is not described may open one. An editor named for them opens for sure. */
function inspectPrompts({ found, part }: Site, name = ''): void {
  if (name === 'git' || name === 'gh') found.prompts = true;
  const [, editor = ''] = /(?:\bG\w+_EDITOR|\.editor)=['"]?(?:\S*\/)?([\w-]+)/i.exec(part) ?? [];
  if (editor && lookUp(COMMANDS, editor)?.does?.includes('interactive')) found.note('interactive', part);
}

/** Records what a command does, given its expanded words. */
export function invoke(words: readonly Value[], outer: Site): Outcome {
  if (outer.depth > MAX_DEPTH) throw new Error('it is nested too deeply');
  outer.found.spend(5 + words.length);
  const site = { ...outer, depth: outer.depth + 1 };
  const [program, ...rest] = words;
  const spelt = textOf(program);
  const name = spelt === undefined ? undefined : programName(spelt);
  const builtin = BUILTINS.get(name ?? '');
  const command =
    builtin || name === undefined ? undefined : lookUp(COMMANDS, name.replace(/(?<=python|pip)[\d.]+$/, ''));
  const asksOnly =
    rest.length === 1 &&
    (command?.does?.includes('runs') ? lists(command.flags, textOf(rest[0]) ?? '') : textOf(rest[0]) === '--version');

  // A function may bear a program's name, and then either can be meant.
  const called = site.found.functions.get(spelt ?? '')?.(site);

  if (command?.does?.includes('runs') && !asksOnly) runCode(site, command, rest);
  else if (builtin || command) {
    // A variable such as GIT_PAGER can make any command run code.
    if (site.steering.length > 0 && !(name === 'read' && site.steering.join() === 'IFS')) {
      runsCode(site);
    }
    if (command && asksOnly) return either([site.state]);
    const [first] = rest;
    const dashed =
      command?.dashless && /^[a-eg-zJ]+f?$/.test(textOf(first) ?? '')
        ? [text(`-${textOf(first)}`), ...rest.slice(1)]
        : rest;
    const { doubts } = site.found;
    const result = command ? described(site, name ?? '', command, dashed, []) : builtin?.(site, rest);
    // A wrapped command has answered for itself.
    if (site.found.doubts > doubts && !command?.wraps) inspectUndescribed(site, words);
    if (site.found.doubts > doubts || site.steering.length > 0 || words.map(textOf).includes('--help'))
      inspectPrompts(site, name);
    if (!result || 'kind' in result) return either([site.state], result);
    return spelt === name ? result : either([site.state], result.output);
  } else if (spelt !== undefined && (name === undefined || isInstalledInProject(site, name))) runsProgram(site);
  else if (called) unfollowed(site, 'a function is not followed');
  else unknown(site, spelt === undefined ? 'the program is only known when it runs' : `${spelt} is not described`);
  inspectUndescribed(site, words);
  return called ?? either([site.state]);
}
