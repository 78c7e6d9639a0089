import { loadOptional } from '../../base/optional.ts';
import type { Term } from './smt.ts';
import type { Model } from './unknowns.ts';

const TIME_LIMIT_MS = 120_000;
const SETTLE_MS = 200;

export interface Solver {
  assume(term: Term): void;
  /** Values that make `term` true beside all that is assumed. */
  satisfy(term: Term): Promise<Model | 'impossible' | 'undecided'>;
  close(): void;
}

export interface Z3 {
  /** One solver at a time: Z3's WebAssembly build runs one check at once. */
  solver(definitions: readonly string[]): Solver;
  close(): Promise<void>;
}

export async function startZ3(): Promise<Z3> {
  const { init, killThreads, Z3_error_code, Z3_lbool } = await loadOptional(
    'z3-solver',
    'A proof',
    () => import('z3-solver'),
  );
  const { Z3: api, em } = await init();

  const solver = (definitions: readonly string[]): Solver => {
    const config = api.mk_config();
    api.set_param_value(config, 'timeout', String(TIME_LIMIT_MS));
    const context = api.mk_context(config);
    api.del_config(config);
    const parser = api.mk_parser_context(context);
    api.parser_context_inc_ref(context, parser);

    // Z3 reports a fault by a code and carries on, and a claim that it had skipped would prove nothing.
    const parse = (text: string) => {
      const parsed = api.parser_context_from_string(context, parser, text);
      const code = api.get_error_code(context);
      if (code !== Z3_error_code.Z3_OK) throw new Error(`Z3 refused a formula: ${api.get_error_msg(context, code)}`);
      api.ast_vector_inc_ref(context, parsed);
      return parsed;
    };
    const formula = (term: Term) => {
      const parsed = parse(`(assert ${term})`);
      return api.ast_vector_get(context, parsed, api.ast_vector_size(context, parsed) - 1);
    };
    for (const line of definitions) parse(line);

    const state = api.mk_simple_solver(context);
    api.solver_inc_ref(context, state);
    const modelOf = (): Model => {
      const model = api.solver_get_model(context, state);
      api.model_inc_ref(context, model);
      return {
        truth(term) {
          const value = api.model_eval(context, model, formula(term), true);
          return value !== null && api.get_bool_value(context, value) === Z3_lbool.Z3_L_TRUE;
        },
      };
    };

    return {
      assume: (term) => api.solver_assert(context, state, formula(term)),
      async satisfy(term) {
        const switchedOn = api.mk_fresh_const(context, 'goal', api.mk_bool_sort(context));
        api.solver_assert(context, state, api.mk_implies(context, switchedOn, formula(term)));
        const answer = await api.solver_check_assumptions(context, state, [switchedOn]);
        if (answer === Z3_lbool.Z3_L_TRUE) return modelOf();
        return answer === Z3_lbool.Z3_L_FALSE ? 'impossible' : 'undecided';
      },
      close: () => api.del_context(context),
    };
  };

  const close = async (): Promise<void> => {
    // A check's thread exits just after its answer, and complains on stderr if it is ended first.
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    await killThreads(em);
  };
  return { solver, close };
}
