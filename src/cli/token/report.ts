import { visible } from '../../base/text.ts';
import type { Revocation } from '../../gate/capabilities/ledger.ts';
import type { DischargeRequest } from '../../tokens/discharge.ts';
import type { Capability } from '../../tokens/examine.ts';
import { columns } from '../command.ts';

const timeOf = (time: number): string => new Date(time).toISOString();

export const table = (rows: readonly (readonly string[])[]): string => columns(rows.map((row) => row.map(visible)));

export function describeCapability(capability: Capability): string {
  const { id, issuer, key, subject, object, rights, expires, depth, lineage } = capability;
  return table([
    ['id', id],
    ['subject', subject],
    ['object', object],
    ['rights', rights.join(', ')],
    ['issuer', `${issuer} (key ${key})`],
    ['expires', timeOf(expires)],
    ['depth', String(depth)],
    ...lineage.flatMap(({ scope }) => (scope ? [['scope', JSON.stringify(scope)]] : [])),
    ...lineage.flatMap(({ id, uses }) => (uses ? [['uses', `${uses} in all, under ${id}`]] : [])),
    ...lineage.flatMap(({ caveats = [] }) =>
      caveats.map(({ condition, party }) => ['caveat', `${condition}=${party}`]),
    ),
    ...lineage.slice(0, -1).map(({ id, subject }) => ['from', `${id} (${subject})`]),
  ]);
}

export const describeRequest = ({ condition, subject, object, rights, capability }: DischargeRequest): string =>
  table([
    ['condition', condition],
    ['subject', subject],
    ['object', object],
    ['rights', rights.join(', ')],
    ['capability', capability],
  ]);

export function describeRevocations(revocations: readonly Revocation[]): string {
  const rows = revocations.map(({ time, kind, name, lifted }) => {
    return [timeOf(time), kind, name, lifted === undefined ? '' : `reinstated ${timeOf(lifted)}`];
  });
  return rows.length > 0 ? table(rows) : 'Nothing is revoked.';
}
