import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll } from 'vitest';
import { ROOT } from '../../support/cli.ts';

export async function query(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** A real server that lasts for one test file. */
export function usePostgres() {
  let folder = '';
  let url = '';
  let databases = 0;
  const script = (action) => execFileSync(join(ROOT, 'scripts/postgres.sh'), [action, folder], { encoding: 'utf8' });
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'tidegate-postgres-'));
    url = script('start').trim();
  });
  afterAll(() => {
    script('stop');
    rmSync(folder, { recursive: true });
  });
  return {
    start: () => script('start'),
    crash: () => script('stop'),
    /** The URL of an empty database. */
    async database() {
      const name = `gate${++databases}`;
      await query(url, `CREATE DATABASE ${name}`);
      return url.replace(/postgres$/, name);
    },
  };
}
