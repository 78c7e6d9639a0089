export type {
  Bundle,
  CapabilityFacts,
  ConfirmationFacts,
  EvaluatorName,
  Machine,
  RequestFacts,
  Ruling,
} from '../machine/bundle.ts';
export { type Inspection, inspectMachine } from '../machine/inspect.ts';
export { createMachine } from '../machine/machine.ts';
export type { Walk } from '../machine/walk.ts';
