import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as surface from './surface.ts';

test.each(Object.entries(surface))(
  'nothing has left the public %s, and all that is new is on record',
  (part, linesOf) => {
    const file = new URL(`${part}.txt`, import.meta.url);
    const kept = existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : [];
    const now = [...new Set(linesOf())].sort();
    expect(
      kept.filter((line) => !now.includes(line)),
      'programs may rely on these',
    ).toEqual([]);
    if (process.env.RECORD_API) writeFileSync(file, `${now.join('\n')}\n`);
    else
      expect(
        now.filter((line) => !kept.includes(line)),
        'if these are meant to be public, run with RECORD_API=1',
      ).toEqual([]);
  },
);
