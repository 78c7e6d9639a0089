import type { ParsedScript } from 'unbash';
import { shorten } from '../base/text.ts';
import type { Disk } from './disk.ts';
import type { Findings } from './findings.ts';
import type { Outcome, State } from './state.ts';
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

export function unknown(site: Site, why: string): undefined {
  site.found.note('unknown', site.part ? `${shorten(site.part, 200)}: ${why}` : why);
}
