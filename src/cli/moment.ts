import { usageError } from './command.ts';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;

/** Reads an age such as `30d`, or an ISO date, as epoch milliseconds. */
export function momentOf(option: string, text: string): number {
  const [, amount, unit] = /^(\d{1,9})([smhdw])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const [, day] = /^(\d{4}-\d\d-\d\d)(?:T.+)?$/.exec(text) ?? [];
  // `Date` would read 30 February as a day in March.
  const time = day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw usageError(`--${option} takes an age such as 12h or 30d, or a date such as 2026-01-31, not "${text}"`);
}
