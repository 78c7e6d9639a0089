import type { Effect, Policy, Row, Tag } from '../policy/policy.ts';

export const DEFAULT_SUBJECT = 'agent';
export const GATE_ISSUER = 'system';
export const OPERATOR_ISSUER = 'trusted_user';
/** The one right that untrusted data may drive. */
export const PASSIVE_RIGHT = 'read';
export const DELEGATE_RIGHT = 'delegate';

export interface Action {
  readonly object: string;
  readonly right: string;
}

/** The names that get a column each, and what the policy says of them. */
export interface Vocabulary {
  readonly subjects: readonly string[];
  readonly objects: readonly string[];
  readonly rights: readonly string[];
  readonly issuers: readonly string[];
  readonly provenances: readonly string[];
  readonly trustedIssuers: readonly string[];
  readonly trustedProvenances: readonly string[];
  readonly highRisk: readonly Action[];
}

const RIGHT_OF: Readonly<Record<Effect, string>> = {
  read: PASSIVE_RIGHT,
  fetch: 'invoke',
  write: 'write',
  send: 'send',
  delete: 'delete',
};

const declaredRight = (row: Row): string => row.right ?? RIGHT_OF[row.effect];

/** The object and right that the machine sees for a call. A read that was tagged as more than that is not passive. */
export function actionOf(toolName: string, row: Row): Action {
  const object = row.object ?? toolName;
  const right = declaredRight(row);
  if (right !== PASSIVE_RIGHT) return { object, right };
  if (row.addedTags.includes('external_comm')) return { object, right: RIGHT_OF.send };
  if (row.addedTags.includes('destructive')) return { object, right: RIGHT_OF.delete };
  return { object, right };
}

/** The provenance of a tool's result, or of content that has only tags. */
export function provenanceOf(source: Row | readonly Tag[]): string {
  if (!('tags' in source)) return source.includes('untrusted_input') ? 'tool_output' : 'system_policy';
  const untrusted = source.effect === 'fetch' ? 'web_page' : 'tool_output';
  const declaredUntrusted = source.tags.includes('untrusted_input');
  // The row's own provenance was chosen before this tag was added, and may be a trusted one.
  if (!declaredUntrusted && source.addedTags.includes('untrusted_input')) return untrusted;
  return source.provenance ?? (declaredUntrusted ? untrusted : 'system_policy');
}

const union = (...lists: readonly (readonly string[])[]): string[] => [...new Set(lists.flat())];

/** The policy's own words first, then the gate's, then those that its rows use. */
export function vocabularyOf(policy: Policy): Vocabulary {
  const rules = policy.vocabulary;
  const objects = new Set(rules.objects);
  const rights = new Set([...rules.rights, ...Object.values(RIGHT_OF), DELEGATE_RIGHT]);
  const trustedIssuers = union(rules.trustedIssuers, [OPERATOR_ISSUER, GATE_ISSUER]);
  const trustedProvenances = union(rules.trustedProvenances, ['trusted_user', 'system_policy']);
  const provenances = new Set([...rules.provenances, ...trustedProvenances, 'web_page', 'tool_output']);
  const highRisk = [...rules.highRisk];
  const riskyReads = new Set(highRisk.filter(({ right }) => right === PASSIVE_RIGHT).map(({ object }) => object));

  const addRow = (toolName: string | undefined, row: Row): void => {
    if (row.right !== undefined) rights.add(row.right);
    if (row.provenance !== undefined) provenances.add(row.provenance);
    const object = row.object ?? toolName;
    if (object === undefined) return;
    // A policy that lists its objects keeps to them. Other tools' names then go through the spare column.
    if (row.object !== undefined || rules.objects.length === 0) objects.add(object);
    // An added tag changes a read's right, and must not take it off the high-risk list by doing so.
    if (row.addedTags.length > 0 && declaredRight(row) === PASSIVE_RIGHT && riskyReads.has(object)) {
      highRisk.push(actionOf(object, row));
    }
  };
  for (const tool of policy.tools) {
    addRow(tool.name, tool.row);
    for (const { row } of tool.cases) addRow(tool.name, row);
  }
  for (const row of Object.values(policy.servers)) addRow(undefined, row);
  for (const { object, right } of highRisk) {
    objects.add(object);
    rights.add(right);
  }

  return {
    subjects: union(rules.subjects, [DEFAULT_SUBJECT]),
    objects: [...objects],
    rights: [...rights],
    issuers: union(rules.issuers, trustedIssuers),
    provenances: [...provenances],
    trustedIssuers,
    trustedProvenances,
    highRisk,
  };
}
