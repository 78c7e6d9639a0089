import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { codedError, messageOf } from '../../base/errors.ts';
import { createOnce } from '../../base/files.ts';
import { canonicalJson, type Json } from '../../base/json.ts';
import { digest } from '../../base/signing.ts';
import type { Policy } from '../../policy/policy.ts';
import type { SpawnCheck } from '../../spawn/check.ts';
import { type Manifest, manifestOf } from '../../spawn/manifest.ts';
import type { Journal } from '../log/journal.ts';

/** The parts of a gate that a spawn is recorded with. */
export interface SpawnRecorder {
  readonly journal: Journal;
  readonly policy: Policy;
  /** Without one there is no file, only the events. */
  readonly home?: string | undefined;
  now(): number;
}

export const manifestFolder = (home: string): string => join(home, 'manifests');

export const manifestPath = (home: string, id: string): string => join(manifestFolder(home), `${id}.json`);

export const manifestHash = (manifest: Manifest | Json): string =>
  digest('spawn-manifest', canonicalJson(manifest as Json));

function writeManifest(path: string, manifest: Manifest): void {
  try {
    createOnce(path, `${JSON.stringify(manifest, null, 2)}\n`);
  } catch (cause) {
    const message = `the agent may not start, because its manifest cannot be written: ${messageOf(cause)}`;
    throw codedError('manifest_unwritable', message, { cause });
  }
}

/** Writes the manifest and logs its hash, whatever the decision. If this throws, the agent must not start. */
export async function recordSpawn(gate: SpawnRecorder, check: SpawnCheck): Promise<Manifest> {
  const now = gate.now();
  const manifest = manifestOf(check, randomUUID(), now, gate.policy.digest);
  const { id, role, decision, reason, tools, offending } = manifest;
  const path = gate.home === undefined ? undefined : manifestPath(gate.home, id);
  const event = { id, role, verdict: decision, reasons: [reason] };
  if (path) writeManifest(path, manifest);
  try {
    await gate.journal.transact(now, (_, record) => {
      record({ type: 'spawn', ...event, manifest: path && manifestHash(manifest) });
      if (decision !== 'refused') return;
      record({ type: 'capability_matrix_refusal', ...event, reason, chain: tools, offending });
    });
  } catch (cause) {
    // Nothing started, and a manifest that the log does not know would read as a forgery.
    if (path) rmSync(path, { force: true });
    throw cause;
  }
  return manifest;
}
