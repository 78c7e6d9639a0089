import type { PolicyDocument } from './document.ts';
import type { Written, WrittenRow } from './schema.ts';
import { LINK_BUDGET } from './settings.ts';

type Rules = Partial<WrittenRow> & { readonly cases?: readonly Partial<WrittenRow>[] | undefined };

/** Whether a row forbids something that an undeclared tool may do. */
const restricts = (row: Rules): boolean =>
  row.deny === true ||
  row.confirm === 'always' ||
  row.scope !== undefined ||
  row.budget !== undefined ||
  Object.values(row.args ?? {}).some(({ budget }) => budget !== undefined) ||
  row.capabilities?.includes('secret') === true ||
  row.cases?.some(restricts) === true;

const only = <T>(value: T, stricter: T): T | undefined => (value === stricter ? value : undefined);

const atMost = (value: number | undefined, usual: number): number | undefined =>
  value !== undefined && value <= usual ? value : undefined;

/** The part of a once trusted document that must outlast an edit, or editing it would be a way to loosen it. */
export function restrictionsIn({ written, place }: PolicyDocument): PolicyDocument {
  const { packs, budgets, lists, agents, phases, rule_of_two: rule, link_budget: links, files, vocabulary } = written;
  const { secret, untrusted, permissions, memory } = files ?? {};
  const kept: Written = {
    packs,
    budgets,
    lists,
    phases,
    agents: agents?.map((agent) => ({ ...agent, credentials: [] })),
    profile: only(written.profile, 'strict'),
    on_objection: only(written.on_objection, 'block'),
    start_exposed: only(written.start_exposed, true),
    rule_of_two: { always: only(rule?.always, true), undeclared: only(rule?.undeclared, 'refuse') },
    link_budget: {
      private: atMost(links?.private, LINK_BUDGET.private),
      secret: atMost(links?.secret, LINK_BUDGET.secret),
    },
    files: {
      secret,
      untrusted,
      permissions,
      memory,
      protected: files?.protected,
      workspace_untrusted: only(files?.workspace_untrusted, true),
    },
    vocabulary: { ...vocabulary, trusted_issuers: undefined, trusted_provenances: undefined },
    servers: written.servers?.filter(restricts),
    tools: written.tools?.filter(restricts),
  };
  return { written: kept, place };
}
