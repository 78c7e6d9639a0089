import { quoted } from '../base/text.ts';
import type { Effect } from '../kernel/effects.ts';
import { PRIVATE, SECRET } from '../kernel/labels.ts';
import type { AnalysedCall, CommandLine } from './analysed-call.ts';
import { anythingSeen } from './content.ts';
import type { Needs } from './needs.ts';
import { labelled, uploadOrigins } from './origins.ts';
import { fetchOf } from './row-effects.ts';
import { approvable, argumentValue, recipientOf } from './values.ts';

/** The effects of a command line, other than those of the paths that it reads, writes and deletes. */
export function* commandEffects(call: AnalysedCall, command: CommandLine, needs: Needs): Generator<Effect> {
  const { argument, line, cwd, effects } = command;
  const { files, base } = call;
  const why = (value: string, does: string) => ({ argument, value, detail: `${quoted(value)} ${does}.` });

  for (const path of effects.mentions) {
    const isSettingsFolder = /\/\.[^/]+$/.test(path) && files.leadsTo('permissions', path);
    if (!files.isGateState(path, false) && !files.isGateRule(path, false) && !isSettingsFolder) continue;
    const detail = `Code that the gate cannot follow names ${quoted(path)}, which decides what the agent may do.`;
    yield { kind: 'touch_gate', why: { argument, value: path, detail }, confinable: true };
  }
  for (const part of effects.touchesGate) yield { kind: 'touch_gate', why: why(part, "uses the gate's own controls") };
  for (const part of effects.interactive) {
    yield { kind: 'open_shell', why: why(part, 'goes on reading commands that the gate would never see') };
  }
  for (const { action, kind, address, configured } of effects.contacts) {
    if (action === 'fetch' && !configured) yield fetchOf(call, argumentValue(call, argument, kind, address));
    if (action === 'fetch' || !needs.has('exposed')) continue;
    // Any output of the line can be piped into the request, whether or not the model has seen it.
    const content = anythingSeen([labelled(effects.printsSecret ? SECRET : PRIVATE), ...uploadOrigins(call)]);
    yield {
      kind: 'send',
      to: [recipientOf(call, argument, kind, address, 'anyone')],
      content,
      isOpened: false,
      keptIn: [],
    };
  }
  for (const part of effects.irreversible) yield { kind: 'destroy', why: why(part, 'cannot be undone') };
  for (const part of effects.runs) {
    const what = `running ${part} in ${base}, whatever the agent has edited by then`;
    yield {
      kind: 'unknown',
      why: why(part, 'runs code that the agent can edit, outside a sandbox'),
      approvable: approvable(call, 'run', `${base}\n${part}`, what),
      confinable: true,
    };
  }
  if (effects.unknown.length === 0) return;
  const detail = `Part of the command cannot be worked out: ${effects.unknown.slice(0, 3).map(quoted).join(', ')}.`;
  yield {
    kind: 'unknown',
    why: { argument, value: line, detail },
    approvable: approvable(call, 'command', `${cwd}\n${line}`, `running ${line} in ${cwd}`),
    confinable: effects.sandboxSuffices,
  };
}
