import { isNumber, NUMBER, OPAQUE, type Value } from './value.ts';

const MAX_FOLDERS = 8;
const MAX_VARIABLES = 200;

/** One way that the shell can stand at some point of a command line. */
export interface State {
  /** Undefined after a `cd` that could not be followed. */
  readonly cwd: string | undefined;
  /** Only those that the line has surely set. */
  readonly variables: ReadonlyMap<string, Value>;
}

/** The states that a command can leave behind, by its exit status, and what it prints. */
export interface Outcome {
  readonly ok: readonly State[];
  readonly failed: readonly State[];
  readonly output?: Value | undefined;
}

export const either = (states: readonly State[], output?: Value): Outcome => ({ ok: states, failed: states, output });

export function withVariable(state: State, name: string, value: Value): State {
  if (state.variables.size > MAX_VARIABLES) throw new Error(`it sets over ${MAX_VARIABLES} variables`);
  return { ...state, variables: new Map(state.variables).set(name, value) };
}

export function withoutVariable(state: State, name: string): State {
  const variables = new Map(state.variables);
  return variables.delete(name) ? { ...state, variables } : state;
}

function join(a: State, b: State): State {
  if (a === b) return a;
  const variables = new Map<string, Value>();
  for (const [name, value] of a.variables) {
    const other = b.variables.get(name);
    if (!other) continue;
    if (other === value || JSON.stringify(other) === JSON.stringify(value)) variables.set(name, value);
    else variables.set(name, isNumber(value) && isNumber(other) ? NUMBER : OPAQUE);
  }
  return { cwd: a.cwd === b.cwd ? a.cwd : undefined, variables };
}

/** Keeps one state for each folder, so that branches cannot multiply. */
export function merge(...groups: readonly (readonly State[])[]): State[] {
  const byFolder = new Map<string | undefined, State>();
  for (const state of groups.flat()) byFolder.set(state.cwd, join(byFolder.get(state.cwd) ?? state, state));
  const states = [...byFolder.values()];
  return states.length > MAX_FOLDERS || byFolder.has(undefined) ? [states.reduce(join)] : states;
}

export const afterwards = ({ ok, failed }: Outcome): State[] => merge(ok, failed);

export const fingerprint = (states: readonly State[]): string =>
  JSON.stringify(states.map(({ cwd, variables }) => [cwd, [...variables]]));
