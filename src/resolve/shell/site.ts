import type { ParsedScript } from 'unbash';
import { shorten } from '../../base/text.ts';
import type { Disk } from './disk.ts';
import type { Findings } from './findings.ts';
import { either, type Outcome, type State } from './state.ts';
import type { Value } from './value.ts';

/** Where in a command line the analysis stands. */
export interface Site {
  readonly found: Findings;
  readonly disk: Disk;
  readonly state: State;
  /** Undefined while it is the terminal. */
  readonly stdin: Value | undefined;
  /** A pipe or substitution takes the output. */
  readonly isRead: boolean;
  /** `find` runs this command. */
  readonly inSearch?: boolean;
  /** The simple command at hand, for messages. */
  readonly part: string;
  readonly depth: number;
  /** Variables set for this command alone that may change what it does. */
  readonly steering: readonly string[];
  /** Collects the states at `break` and `continue`. */
  readonly exits: State[];
  /** Commands hold scripts and scripts hold commands; these two close the circle. */
  script(script: string | ParsedScript | undefined, site: Site): Outcome;
  invoke(words: readonly Value[], site: Site): Outcome;
}

/** The start of a line in a folder. As it is, it serves to look things up, and follows no command. */
export function siteAt(disk: Disk, cwd: string, found: Findings): Site {
  const start = { stdin: undefined, isRead: false, part: '', depth: 0, steering: [], exits: [] };
  const skip = (): Outcome => either([]);
  return { ...start, found, disk, state: { cwd, variables: new Map() }, script: skip, invoke: skip };
}

/** It could do anything, such as fetch a page and print it. */
export function unknown(site: Site, why: string): undefined {
  site.found.printsUntrusted = true;
  return unclear(site, why);
}

/** As unknown, but of a command that is known to work on this machine, so it prints no more than project code does. */
export function unclear(site: Site, why: string): undefined {
  site.found.sandboxSuffices = false;
  return unfollowed(site, why);
}

/** As unclear, but only a value or a piece of syntax is in doubt, which is no worse than a script. */
export function unfollowed(site: Site, why: string): undefined {
  site.found.doubts++;
  site.found.note('unknown', site.part ? `${shorten(site.part, 200)}: ${why}` : why);
}

/** Bash and zsh may not agree on this, and the host may use either. The sandbox uses bash. */
export const differs = (site: Site, what: string): undefined =>
  unfollowed(site, `bash and zsh may read ${shorten(what, 80)} differently`);

/** A program that the agent may have written. Hidden in a search, it is never what it seems. */
export function runsProgram(site: Site): undefined {
  return site.inSearch ? unclear(site, 'the search runs a program') : runsCode(site);
}

/** The command stays on this machine but cannot be followed, so it counts as code that a sandbox can hold. */
export function runsCode(site: Site): undefined {
  site.found.doubts++;
  site.found.note('runs', site.part || 'a redirection or expansion');
}
