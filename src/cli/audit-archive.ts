import { defaultHome } from '../base/home.ts';
import { visible } from '../base/text.ts';
import { archiveLog } from '../gate/archive.ts';
import { withJournal } from '../gate/open-journal.ts';
import { counted, showProgress, verdictOn } from './audit-verify.ts';
import { print } from './command.ts';

export function auditArchive(path: string, before: number, json: boolean | undefined): Promise<number> {
  return withJournal(defaultHome(), async (journal) => {
    const now = Date.now();
    const result = await archiveLog(journal, { path, before, now, progress: showProgress });
    if (result.ok) await journal.store.sweep(now);

    if (json) print(JSON.stringify({ ...result, path: result.ok && result.events > 0 ? path : null }));
    else if (!result.ok) print(`${verdictOn('The log', result)}\nNothing was pruned.`);
    else if (result.events === 0) print('No event is old enough, so nothing was written.');
    else print(`Moved ${counted(result.events, 'event')} to ${visible(path)}.`);
    return result.ok ? 0 : 1;
  });
}
