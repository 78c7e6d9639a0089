import { joinAll, PRIVATE, SECRET } from '../kernel/labels.ts';
import type { CommandLine } from '../resolve/analysed-call.ts';
import type { Given } from '../resolve/arguments.ts';
import type { Contact } from '../shell/effects.ts';
import { judgeFetch } from './fetches.ts';
import { labelOfUpload } from './file-labels.ts';
import type { Hearing } from './hearing.ts';
import { clearRecipient, quoted, vouchForRecipient } from './sends.ts';

function judgeContact(
  hearing: Hearing,
  { argument, effects }: CommandLine,
  { action, kind, address, configured }: Contact,
): void {
  const given: Given = { path: argument, value: address, rule: { role: 'recipient', kind } };
  if (action === 'fetch') {
    if (!configured) judgeFetch(hearing, given);
    return;
  }
  const { scene, state, seen } = hearing;
  // Any output of the line can be piped into the request, whether or not the model has seen it.
  const piped = [
    effects.printsSecret ? SECRET : PRIVATE,
    ...effects.reads.map((read) => labelOfUpload(scene, state, read)),
  ];
  clearRecipient(hearing, given, vouchForRecipient(hearing, given), joinAll(scene.policy, [seen, ...piped]), true);
}

/** An open shell takes later input that no hook sees, so no approval of it is remembered, and exposure does not matter. */
export function guardOpenShells(hearing: Hearing): void {
  for (const { argument, effects } of hearing.scene.commands) {
    for (const value of effects.interactive) {
      const detail = `${quoted(value)} goes on reading commands that the gate would never see.`;
      hearing.object({ code: 'effects_unknown', argument, value, detail });
    }
  }
}

export function judgeCommand(hearing: Hearing, command: CommandLine): void {
  const { argument, line, cwd, effects } = command;
  const { sandboxed, base } = hearing.scene;
  for (const contact of effects.contacts) judgeContact(hearing, command, contact);
  for (const value of effects.irreversible) {
    hearing.object({ code: 'irreversible', argument, value, detail: `${quoted(value)} cannot be undone.` });
  }
  for (const value of sandboxed ? [] : effects.runs) {
    const detail = `${quoted(value)} runs code that the agent can edit, outside a sandbox.`;
    const what = `running ${value} in ${base}, whatever the agent has edited by then`;
    hearing.objectUnlessApproved(
      { code: 'effects_unknown', argument, value, detail },
      'run',
      `${base}\n${value}`,
      what,
    );
  }
  if (effects.unknown.length > 0 && !(sandboxed && effects.sandboxSuffices)) {
    const detail = `Part of the command cannot be worked out: ${effects.unknown.slice(0, 3).map(quoted).join(', ')}.`;
    const objection = { code: 'effects_unknown', argument, value: line, detail } as const;
    hearing.objectUnlessApproved(objection, 'command', `${cwd}\n${line}`, `running ${line} in ${cwd}`);
  }
}
