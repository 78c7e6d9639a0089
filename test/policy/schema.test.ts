import { readFileSync } from 'node:fs';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { packNames, packPath } from '../../src/policy/packs.ts';
import { policySchema } from '../../src/policy/schema.ts';

const generated = z.toJSONSchema(policySchema, { io: 'input', target: 'draft-7' });
const schema = { title: 'Tidegate policy', ...generated, patternProperties: { '^(x-|\\$schema$)': {} } };
const check = new AjvJsonSchemaValidator().getValidator(schema);

test('the published schema is current (renew it with vitest -u)', async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../schema/policy.schema.json');
});

test.each(['base', ...packNames()])('the schema accepts the pack %s', (pack) => {
  const data = parse(readFileSync(packPath(pack), 'utf8'), { merge: true, maxAliasCount: -1 });
  expect(check(data).errorMessage).toBeUndefined();
});

test.each([
  { tool: [] },
  { tools: [{ name: 'a' }] },
  { tools: [{ name: 'a', capabilities: ['privat_data'] }] },
  { tools: [{ name: 'a', capabilities: [], args: { to: 'receiver email' } }] },
  { on_objection: 'allow' },
])('the schema rejects %j', (data) => {
  expect(check(data).valid).toBe(false);
});
