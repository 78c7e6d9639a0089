import type { Contact, PathEffect, RefEffect, ShellEffects } from './effects.ts';
import type { Site } from './site.ts';
import type { Outcome } from './state.ts';

export type Access = 'reads' | 'writes' | 'deletes';
type Note = 'runs' | 'irreversible' | 'touchesGate' | 'interactive' | 'unknown' | 'mentions';

const MAX_STEPS = 100_000;

/** Gathers effects, each once, and bounds the work spent on finding them. */
export class Findings {
  prompts = false;
  printsSecret = false;
  printsUntrusted = false;
  hidesOrigins = false;
  sandboxSuffices = true;
  /** It may still be at work when the agent makes its next call. */
  lingers = false;
  /** For each function that the line defines, how to walk its body. */
  readonly functions = new Map<string, (caller: Site) => Outcome>();
  /** How the line uses each variable that it sets. */
  readonly uses = new Map<string, 'counter' | 'text'>();
  /** An export has pointed hosts at other settings. */
  movesSettings = false;
  /** Counters that tell a caller whether the part that it walked had any. */
  substitutions = 0;
  doubts = 0;
  #steps = 0;
  readonly #contacts = new Map<string, Contact>();
  readonly #refs = new Map<string, RefEffect>();
  readonly #paths: Record<Access, Map<string, PathEffect>> = {
    reads: new Map(),
    writes: new Map(),
    deletes: new Map(),
  };
  readonly #notes = new Map<Note, Set<string>>();

  spend(steps = 1): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new Error(`it takes over ${MAX_STEPS} steps to follow`);
  }

  path(access: Access, effect: PathEffect): void {
    this.#paths[access].set(JSON.stringify(effect), effect);
  }

  contact(contact: Contact): void {
    this.#contacts.set(JSON.stringify(contact), contact);
  }

  ref(ref: RefEffect): void {
    this.#refs.set(JSON.stringify(ref), ref);
  }

  note(kind: Note, part: string): void {
    this.#notes.set(kind, (this.#notes.get(kind) ?? new Set<string>()).add(part));
  }

  effects(): ShellEffects {
    const notes = (kind: Note): string[] => [...(this.#notes.get(kind) ?? [])];
    return {
      reads: [...this.#paths.reads.values()],
      writes: [...this.#paths.writes.values()],
      deletes: [...this.#paths.deletes.values()],
      contacts: [...this.#contacts.values()],
      refs: [...this.#refs.values()],
      runs: notes('runs'),
      irreversible: notes('irreversible'),
      touchesGate: notes('touchesGate'),
      interactive: notes('interactive'),
      prompts: this.prompts,
      printsSecret: this.printsSecret,
      printsUntrusted: this.printsUntrusted,
      hidesOrigins: this.hidesOrigins,
      unknown: notes('unknown'),
      sandboxSuffices: this.sandboxSuffices,
      mentions: notes('mentions'),
    };
  }
}
