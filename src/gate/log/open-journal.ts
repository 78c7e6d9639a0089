import { openStore } from '../../store/open.ts';
import { openKeys } from '../keys/keys.ts';
import { AuditLog } from './audit-log.ts';
import { Journal } from './journal.ts';

/** The log of the gate in `home`, for work that needs no policy. Closes the store afterwards. */
export async function withJournal<T>(home: string, use: (journal: Journal) => Promise<T>): Promise<T> {
  const store = await openStore({ home, url: process.env.TIDEGATE_STORE });
  try {
    return await use(
      new Journal({ store, home, signer: openKeys(home).gate, digests: () => ({ policy: '', machine: '' }) }),
    );
  } finally {
    await store.close();
  }
}

export const withAuditLog = <T>(home: string, use: (log: AuditLog) => Promise<T>): Promise<T> =>
  withJournal(home, (journal) => use(new AuditLog(journal)));
