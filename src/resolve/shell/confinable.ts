import { parse, type Statement } from 'unbash';
import { isUnder } from '../../values/path.ts';
import type { AnalysedCall } from '../analysed-call.ts';
import { analyse } from './analyse.ts';
import type { Contact, ShellContext, ShellEffects } from './effects.ts';

/** A line, cut around the part that goes into a sandbox. */
export interface Parts {
  readonly before: string;
  readonly confined: string;
  readonly after: string;
}

interface Step {
  readonly pos: number;
  readonly end: number;
  readonly statement: Statement;
}

const MAX_STEPS = 16;
const LOOPBACK = /^http:\/\/(?:localhost|127\.0\.0\.1):\d+(?:\/|$)/;
const ENTERS = /^cd (['"]?)((?!-|.*\.\.)[\w./-]+)\1$/;
/** These leave nothing behind in the shell, and no process. */
const PREPARES = /^(?:git|gh|curl|wget|mkdir|echo|ls|cat|rm|cp|mv|sed) /;
const RECORDS = /^(?:git (?:add|commit|status|log|diff|show|stash|push)\b|echo )/;
const FILTERS = /^ *(?:head|tail|cat|grep|rg|wc|sort|uniq|cut|tr|sed|awk|jq|tee)(?: |$)/;
const STAGES = /^git add(?: +[\w./-]+)+$/;
const QUOTED = /"\$\(cat <<'(\w+)'\n(?:(?!\1)[^\n]*\n)*\1\n\s*\)"|'[^']*'|"[^"$`\\]*"/g;

/** One command and its filters, with no variable, pattern or substitution that depends on what ran before. */
function isLiteral(source: string): boolean {
  const bare = source.replace(QUOTED, 'x');
  const [, ...piped] = bare.split('|');
  return /^[\w ./=:@^~,&|>-]*$/.test(bare) && piped.every((command) => FILTERS.test(command));
}

/** Confined code can point a link elsewhere, so a name counts as it is spelt, not as where it leads now. */
const withoutLinks = (context: ShellContext): ShellContext => ({ ...context, resolve: (path) => path });

const isRoot = (folder: string, context: ShellContext): boolean =>
  Boolean(context.list(folder)?.includes('.git')) && context.list(`${folder}/.git`)?.length !== 0;

/** A change to a repository as a whole shows as a write to its root. */
function obstacleIn(line: string, { contacts, writes }: ShellEffects, context: ShellContext): string | undefined {
  // The sandbox has a loopback of its own, on which a line can reach the server that it starts.
  const isOwnServer = ({ address }: Contact): boolean => LOOPBACK.test(address) && /\s&[\s)]/.test(line);
  if (!contacts.every(isOwnServer)) return 'part of it needs the network, so run that part as a call of its own';
  if (writes.some(({ path, deep }) => !deep && isRoot(path, context)))
    return '.git is read-only there, so run git in a call with nothing else';
}

const runsNothing = ({ runs, unknown }: ShellEffects): boolean => runs.length + unknown.length === 0;

/** It opens no file by name and starts at the root, so no link or repository that has just been made can divert it. */
function onlyRecords(source: string, context: ShellContext): boolean {
  if (!RECORDS.test(source) || !isLiteral(source) || !isRoot(context.cwd, context)) return false;
  // `a/..` is the root only until `a` is a link.
  if (/\/\.\.(?![\w.])/.test(source.replace(/['"]/g, ''))) return false;
  const effects = analyse(STAGES.test(source) ? 'git add .' : source, withoutLinks(context));
  const touched = [...effects.reads, ...effects.writes, ...effects.deletes];
  return runsNothing(effects) && touched.every(({ path, deep }) => path === context.cwd && !deep);
}

function stepsOf(line: string): Step[] {
  return parse(line).commands.flatMap((statement) => {
    const { command } = statement;
    return (command.type === 'AndOr' ? command.commands : [command]).map(({ pos, end }) => ({ pos, end, statement }));
  });
}

/** Wrapping these steps as one command leaves it as it was which of them run. */
function isGroup(steps: readonly Step[], from: number, to: number): boolean {
  const [first, last] = [steps[from]?.statement, steps[to]?.statement];
  if (first === last && first?.command.type === 'AndOr' && !first.command.operators.includes('||')) return true;
  return from === to || (steps[from - 1]?.statement !== first && steps[to + 1]?.statement !== last);
}

function leavesShellAsItWas(source: string, context: ShellContext): boolean {
  if (/\b(?:pushd|popd|export|eval|exit|exec|set)\b/.test(source.replace(QUOTED, 'x'))) return false;
  const { reads } = analyse(`${source} && cat .the-end`, withoutLinks(context));
  const ends = reads.filter(({ path }) => path.endsWith('/.the-end'));
  return ends.length === 1 && ends[0]?.path === `${context.cwd}/.the-end`;
}

function cut(line: string, outer: ShellContext, mayEnter: boolean): Parts | undefined {
  const steps = stepsOf(line);
  if (steps.length > MAX_STEPS || steps.some(({ statement }) => statement.background)) return;
  const sources = steps.map(({ pos, end }) => line.slice(pos, end));
  const entered = mayEnter ? ENTERS.exec(sources[0] ?? '')?.[2] : undefined;
  const cwd = outer.resolve(entered ?? '.', outer.cwd);
  if (cwd === undefined || !outer.list(cwd)) return;
  const context = { ...outer, cwd };

  const prepares = (source: string, at: number): boolean =>
    (at === 0 && entered !== undefined) || (PREPARES.test(source) && isLiteral(source));
  const from = sources.findIndex((source, at) => !prepares(source, at));
  let to = sources.findLastIndex((source) => !onlyRecords(source, context));
  while (sources[to + 1]?.startsWith('echo ')) to++;
  const [first, last] = [steps[from], steps[to]];
  if (!first || !last || to < from || !isGroup(steps, from, to)) return;

  const confined = line.slice(first.pos, last.end);
  // Neither a change of folder or environment nor a here-document crosses the sandbox's wall.
  const isSteered = to < steps.length - 1 && !leavesShellAsItWas(confined, context);
  if (isSteered || confined.includes('<<') || obstacleIn(confined, analyse(confined, context), context)) return;
  const [before, after] = [line.slice(0, first.pos), line.slice(last.end)];
  return runsNothing(analyse(`${before}true${after}`, outer)) ? { before, confined, after } : undefined;
}

/**
 * The part of a line that a sandbox can run, or why there is none. The sandbox has no network and a read-only `.git`,
 * so in `git pull && npm test && git commit` the first and last steps stay outside it.
 */
export function confinable(call: AnalysedCall, line: string, workspace: string): Parts | { readonly why: string } {
  const { cwd, effects } = call.commands.find((command) => command.line === line) ?? {};
  if (cwd === undefined || !effects) return { why: 'its folder cannot be worked out' };
  const context = { ...call.locator.context, cwd, ownsRepository: (root: string) => isUnder(workspace, root) };
  const why = obstacleIn(line, effects, context);
  if (why === undefined) return { before: '', confined: line, after: '' };
  return (effects.sandboxSuffices && (cut(line, context, true) ?? cut(line, context, false))) || { why };
}
