/** A term in SMT-LIB syntax. */
export type Term = string;

export const TRUE: Term = 'true';
export const FALSE: Term = 'false';

function connective(name: string, neutral: Term, absorbing: Term, terms: readonly Term[]): Term {
  const kept = terms.filter((term) => term !== neutral);
  if (kept.includes(absorbing)) return absorbing;
  return kept.length > 1 ? `(${name} ${kept.join(' ')})` : (kept[0] ?? neutral);
}

export const all = (terms: readonly Term[]): Term => connective('and', TRUE, FALSE, terms);
export const any = (terms: readonly Term[]): Term => connective('or', FALSE, TRUE, terms);
export const and = (...terms: Term[]): Term => all(terms);
export const or = (...terms: Term[]): Term => any(terms);
export const not = (term: Term): Term => `(not ${term})`;
export const implies = (premise: Term, conclusion: Term): Term => `(=> ${premise} ${conclusion})`;
export const equal = (a: Term, b: Term): Term => `(= ${a} ${b})`;
export const greater = (a: Term, b: Term): Term => `(> ${a} ${b})`;
export const choose = (test: Term, then: Term, otherwise: Term): Term => `(ite ${test} ${then} ${otherwise})`;

export function integer(value: number): Term {
  if (!Number.isSafeInteger(value)) throw new RangeError(`the weight ${value} is not an integer`);
  return value < 0 ? `(- ${-value})` : `${value}`;
}

export const oneIf = (test: Term): Term => choose(test, '1', '0');
export const times = (weight: number, term: Term): Term => `(* ${integer(weight)} ${term})`;
export const sum = (terms: readonly Term[]): Term => `(+ 0 ${terms.join(' ')})`;

/** Whether the weights of the true terms add up to `threshold`. */
export function reaches(threshold: number, weighted: readonly (readonly [weight: number, term: Term])[]): Term {
  const weights: Term[] = [];
  const terms: Term[] = [];
  let bound = threshold;
  for (const [weight, term] of weighted) {
    if (weight === 0 || term === FALSE) continue;
    // Z3 wants positive weights, and w·x = w + |w|·(not x) for a negative w.
    bound -= Math.min(0, weight);
    weights.push(integer(Math.abs(weight)));
    terms.push(weight < 0 ? not(term) : term);
  }
  if (bound <= 0) return TRUE;
  return terms.length === 0 ? FALSE : `((_ pbge ${integer(bound)} ${weights.join(' ')}) ${terms.join(' ')})`;
}

/** Names can only be compared. There may be any number of them beside the listed ones. */
type Sort = 'Bool' | 'Int' | 'Name';

/** The name at this place in one of the vocabulary's lists. */
export const listed = (place: number): Term => `name${place}`;

/** Declarations and definitions, in order. Symbols are numbered, so no text from a policy reaches the solver. */
export class Script {
  readonly lines: string[] = ['(declare-sort Name 0)'];

  /** Declares `count` listed names, and returns the assumption that they differ. */
  listNames(count: number): Term {
    const names = Array.from({ length: count }, (_, place) => listed(place));
    for (const name of names) this.lines.push(`(declare-const ${name} Name)`);
    return `(distinct ${names.join(' ')})`;
  }

  unknown(sort: Sort): Term {
    return this.#add((name) => `(declare-const ${name} ${sort})`);
  }

  /** An arbitrary set of names, as its membership test. */
  unknownSet(): (member: Term) => Term {
    const set = this.#add((name) => `(declare-fun ${name} (Name) Bool)`);
    return (member) => `(${set} ${member})`;
  }

  /** A short name for a term that is used more than once. */
  define(sort: Sort, term: Term): Term {
    return this.#add((name) => `(define-fun ${name} () ${sort} ${term})`);
  }

  #add(line: (name: string) => string): Term {
    const name = `t${this.lines.length}`;
    this.lines.push(line(name));
    return name;
  }
}
