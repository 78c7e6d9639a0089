import { readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { sha256 } from '../base/signing.ts';
import { withoutHooks } from '../hosts/install.ts';
import { changeOf, type FileChange } from './change.ts';
import { holdsOnlyHooks } from './clients.ts';
import { earlierText } from './earlier-text.ts';
import { eachThatWorks } from './faults.ts';
import { proxyCallOf } from './proxy-call.ts';
import { entryKey, type SetupRecord, writeRecord } from './record.ts';
import { encodeLike, writeWhole } from './settings-file.ts';
import { type Selection, type Target, targetsOf } from './targets.ts';
import { isOurs, unwrap } from './wrapping.ts';

/** With no file named, undo also reaches the files that init changed from other folders. */
function undoTargets(selection: Selection, record: SetupRecord): Target[] {
  const found = targetsOf(selection);
  const { files, clients, env } = selection;
  const recorded = Object.entries(files.length > 0 ? {} : record.files)
    .filter(([path]) => !found.some(({ place }) => place.path === path))
    .filter(([, { client }]) => clients.length === 0 || (client && clients.includes(client)))
    .filter(([path, { client }]) => !holdsOnlyHooks(path, client, env))
    .map(([path, { client }]): Target => ({ place: { path, client, scope: 'user' }, servers: true }));
  return [...found, ...recorded];
}

export function planUndo(selection: Selection, record: SetupRecord, faults: string[]): FileChange[] {
  const changes = eachThatWorks(undoTargets(selection, record), faults, (target) =>
    changeOf(target, {
      entry(editor, entry) {
        const call = proxyCallOf(entry, record.scripts);
        return call && isOurs(entry, call) ? unwrap(editor, entry, call) : undefined;
      },
      hooks: withoutHooks,
    }),
  );
  return changes.filter(({ file, text }) => text !== file.text);
}

/** A file that nobody has touched since gets its very bytes back. Any other loses only what init put in. */
function restore({ file, text, hooksChanged }: FileChange, record: SetupRecord): void {
  const { written, original, madeFolder, hooks } = record.files[file.path] ?? {};
  const wholly = hooksChanged || !hooks;
  const untouched = wholly && file.bytes !== undefined && written === sha256(file.bytes);
  if (untouched && original === null) {
    rmSync(file.path);
    if (madeFolder && readdirSync(dirname(file.path)).length === 0) rmdirSync(dirname(file.path));
  } else writeWhole(file.path, encodeLike(file, untouched && original ? earlierText(original, file.text) : text));
}

/** The files that were shown are read again, since a running client may have written. */
export function applyUndo(
  selection: Selection,
  record: SetupRecord,
  shown: readonly FileChange[],
  faults: string[],
): FileChange[] {
  const agreed = shown.map(({ file }) => file.path);
  const changes = planUndo(selection, record, faults).filter(({ file }) => agreed.includes(file.path));
  return eachThatWorks(changes, faults, (change) => {
    restore(change, record);
    delete record.files[change.file.path];
    for (const entry of change.before) delete record.entries[entryKey(entry)];
    if (Object.keys(record.files).length === 0) record.policy = [];
    writeRecord(selection.home, record);
    return change;
  });
}
