import { TidegateError } from '../base/errors.ts';
import { payloadOf } from '../evidence/payload.ts';
import { labelOfFile } from '../flow/file-labels.ts';
import { absorb, expectedLabels, observe, observeHidden } from '../flow/observe.ts';
import { addPending, takePending } from '../flow/pending.ts';
import { labelOfTags } from '../flow/result-labels.ts';
import { CLEAN, join, joinAll, type Label, UNKNOWN } from '../kernel/labels.ts';
import type { Tag } from '../policy/policy.ts';
import { Scene } from '../resolve/analysed-call.ts';
import { type Agent, checkNames, type Request } from './agent.ts';
import type { ToolResult } from './contract.ts';
import { type Sitting, withState } from './conversations.ts';
import { labelsOf } from './handles.ts';

// Everything that reaches the model is recorded here first.

const TAGS: readonly string[] = ['private_data', 'untrusted_input', 'external_comm', 'destructive', 'secret'];

export function taintOfTags({ gate }: Agent, tags: readonly Tag[] | undefined): Label {
  if (tags === undefined) return CLEAN;
  const unknown = checkNames(tags, 'tags').find((tag) => !TAGS.includes(tag));
  if (unknown === undefined) return labelOfTags(gate.policy, tags);
  throw new TidegateError('invalid_input', `${JSON.stringify(unknown)} is not a tag; the tags are ${TAGS.join(', ')}`);
}

export const sit = <T>({ gate, conversation, branches }: Agent, work: (sitting: Sitting) => T): Promise<T> =>
  withState(gate, conversation, branches, work);

/** A change of labels is logged, so that a store rolled back to before it no longer matches the signed head. */
export function takeIn(agent: Agent, tool: string, work: (sitting: Sitting) => Label): Promise<Label> {
  return sit(agent, (sitting) => {
    const before = sitting.state.seen;
    const taint = work(sitting);
    const after = sitting.state.seen;
    if (after.untrusted !== before.untrusted || after.readers !== before.readers || after.secrets !== before.secrets) {
      sitting.record({ type: 'labels', conversation: agent.conversation, tool, ...labelsOf(after) });
    }
    return taint;
  });
}

/** Keeps a call that is about to run, until its result is reported. */
export function expect({ gate }: Agent, request: Request, { state, now }: Sitting, isForeseen = false): void {
  const { scene, carried, tool, key, holdsResult } = request;
  if (holdsResult && !scene.isLocal) return;
  const expected = expectedLabels(scene, state);
  const possible = holdsResult ? CLEAN : join(gate.policy, expected.possible, carried);
  addPending(gate.policy, state, { key: state.hash(key), tool, judged: expected.judged, possible, isForeseen }, now);
}

export function takeInResult(agent: Agent, { scene, carried, tool, key }: Request, result: ToolResult): Promise<Label> {
  const added = join(agent.gate.policy, carried, taintOfTags(agent, result.tags));
  const payload = payloadOf(result.value, result.isError === true);
  return takeIn(agent, tool, ({ state, now }) =>
    observe(scene, state, payload, added, now, takePending(state, state.hash(key))),
  );
}

export function takeInContent(agent: Agent, name: string, taint: Label, text: string): Promise<Label> {
  return takeIn(agent, name, ({ state, now }) => {
    absorb(state, name, taint, text, now);
    return taint;
  });
}

export function takeInFiles(agent: Agent, paths: readonly string[], cwd: string | undefined): Promise<Label> {
  const scene = new Scene(agent.surroundings, { tool: 'loaded file', args: {}, cwd });
  return takeIn(agent, 'loaded file', ({ state, now }) => {
    const labels = paths.map((spelt) => {
      const path = scene.locator.resolve(spelt);
      const taint = path === undefined ? UNKNOWN : labelOfFile(scene, state, path);
      absorb(state, `file ${spelt}`, taint, '', now);
      return taint;
    });
    return joinAll(agent.gate.policy, labels);
  });
}

/** The labels of a result that the model will not see. */
export async function taintOfHidden(agent: Agent, { scene, carried, key }: Request, value: unknown): Promise<Label> {
  const payload = payloadOf(value, false);
  return sit(agent, ({ state, now }) =>
    joinAll(agent.gate.policy, [
      carried,
      takePending(state, state.hash(key)),
      observeHidden(scene, state, payload, now),
    ]),
  );
}
