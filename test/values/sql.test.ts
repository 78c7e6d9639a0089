import { expect, test } from 'vitest';
import { isReadOnlySql } from '../../src/values/sql.ts';

test.each([
  'select body from tickets where id=41',
  'SELECT count(*) FROM tickets;',
  `select "Order".id, 'it''s; delete' from public."Order" where id in (1, 2) order by 1 desc limit 5`,
  'with recent as (select * from orders) select r.id, sum(total) from recent r group by r.id, lower(r.name)',
  'select t.id from (select id, max(n) from a) t, b left join c on (c.id = b.id) and lower(c.x) = b.x',
  "select extract(year from now()), data->>'name', created::date from events where id = $1",
])('%s only reads', (sql) => {
  expect(isReadOnlySql(sql)).toBe(true);
});

test.each([
  '',
  "insert into ticket_replies values (41,'pk-demo-7731')",
  'select 1; drop table tickets',
  'commit; select 1',
  'with gone as (delete from tickets returning *) select * from gone',
  'select * into copy_of_keys from partner_keys',
  'select * from tickets for update',
  "select nextval('ids')",
  'select mine.count(1)',
  'select "count"(1)',
  "select ('ids'::regclass).nextval",
  "select t.nextval from cast('ids' as regclass) t",
  "select t.nextval from a, coalesce('ids'::regclass) t",
  "select t.nextval from (a join coalesce('ids'::regclass) t on true)",
  "select t.nextval from a join b on a.limit = 1, coalesce('ids'::regclass) t",
  "select t.nextval from (coalesce('ids'::regclass) t cross join a)",
  "select '\\'; delete from a; select ''",
  'select $$ $$',
  'select 1 /*! into outfile x */',
  "select 1 -- '\n; delete from a --'",
  'select 1into a',
])('%s may write', (sql) => {
  expect(isReadOnlySql(sql)).toBe(false);
});
