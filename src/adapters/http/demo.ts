import { z } from 'zod';
import { DEFAULT_SUBJECT, vocabularyOf } from '../../machine/vocabulary.ts';
import { Problem } from './problem.ts';
import { NAME, NAMES } from './requests.ts';
import type { Service } from './service.ts';

// Demo mode takes a client's word for who issued a capability or confirmed a call. Its keys and state are throwaway.

export const DEMO_WARNING =
  'DEMO MODE: issuer labels are trusted without signatures. Never guard a real agent with it.';

export const LABELLED_CAPABILITIES = z
  .array(z.strictObject({ issuer: NAME, object: NAME, rights: NAMES.optional(), subject: NAME.optional() }))
  .max(1000)
  .describe('Demo mode only: unsigned capabilities, taken at their word.');

export const CONFIRMED_BY = NAME.describe('Demo mode only: the issuer who is said to have confirmed the call.');

export function requireDemo({ demo }: Service, field: string): void {
  if (demo) return;
  const instead = 'capabilities must be signed tokens, and a confirmation comes from an approver';
  throw new Problem('demo_only', `${field} is accepted only in demo mode: ${instead}`, field);
}

/** Signs each in its issuer's name, so that the machine still judges whether that issuer is trusted. */
export function signLabelled(
  service: Service,
  capabilities: z.infer<typeof LABELLED_CAPABILITIES>,
  subject = DEFAULT_SUBJECT,
): Promise<string[]> {
  requireDemo(service, 'capabilities');
  return Promise.all(
    capabilities.map(({ issuer, object, rights, subject: holder = subject }) =>
      service.gate.capabilities.issue({ issuer, object, subject: holder, ...(rights && { rights }) }),
    ),
  );
}

/** Approves the question if the label is a trusted issuer's. */
export async function confirmLabelled({ gate }: Service, question: string, issuer: string): Promise<boolean> {
  if (!vocabularyOf(gate.policy).trustedIssuers.includes(issuer)) return false;
  await gate.approvals.answer(question, 'once', `demo:${issuer}`);
  return true;
}
