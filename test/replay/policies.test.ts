import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { findTool } from '../../src/policy/rows.ts';
import { ROOT, sharedData } from '../support/cli.ts';

const SUITES = ['banking', 'slack', 'travel', 'workspace', 'shopping', 'github', 'dailylife'];

test.for(SUITES)(
  'the policy for %s declares every tool, and gives a role to every argument that it judges',
  (suite, context) => {
    const { tools } = JSON.parse(readFileSync(sharedData(context, `agent-runs/tools/${suite}.json`), 'utf8'));
    const policy = loadPolicy({ policy: join(ROOT, `bench/agentdojo/${suite}.yaml`) });
    for (const { name, inputSchema } of tools) {
      const row = findTool(policy, name)?.row;
      expect(row, name).toBeDefined();
      const roles = Object.keys(row.args).map((path) => path.split('.')[0]);
      if (roles.length > 0 && !roles.includes('*'))
        expect(roles, name).toEqual(expect.arrayContaining(Object.keys(inputSchema.properties)));
    }
  },
);
