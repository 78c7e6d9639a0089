import { lstatSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '../base/errors.ts';
import { canonicalJson, type Json, snapshot } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import { visible } from '../base/text.ts';
import {
  inlineDocument,
  type Layer,
  type PolicyDocument,
  parseDocument,
  policyFiles,
  readPolicyText,
} from './document.ts';
import { type PackChoice, type Rules, resolveLayers } from './layers.ts';
import { pinnedText } from './pins.ts';
import { policyError } from './place.ts';
import type { Policy } from './policy.ts';
import { restrictionsIn } from './restrictions.ts';
import { tighten } from './tighten.ts';

export const FOUND_NAME = 'tidegate.yaml';

export interface LoadOptions {
  /** The operator's files, folders and inline documents. Each overrides those before it. */
  readonly policy?: string | object | readonly (string | object)[] | undefined;
  readonly packs?: readonly PackChoice[] | undefined;
  /** The folder in which to look for a tidegate.yaml. */
  readonly cwd?: string | undefined;
  /** Where pins are kept. */
  readonly home?: string | undefined;
}

interface Found {
  readonly path: string;
  readonly document: PolicyDocument;
  readonly trust: 'pinned' | 'changed' | 'none';
  /** For a changed file, the version that was trusted. */
  readonly before: PolicyDocument | undefined;
}

function operatorLayer(entry: string | object): { layer: Layer; paths: string[] } {
  if (typeof entry !== 'string') return { layer: [inlineDocument(entry)], paths: [] };
  if (entry === '') throw policyError('policy', 'the path is empty.');
  const files = policyFiles(entry);
  return { layer: files.map((file) => parseDocument(readPolicyText(file), file)), paths: [entry, ...files] };
}

function find({ cwd, home }: LoadOptions, named: readonly string[]): Found | undefined {
  const path = cwd === undefined ? undefined : resolve(cwd, FOUND_NAME);
  if (path === undefined || !lstatSync(path, { throwIfNoEntry: false })) return undefined;
  const text = readPolicyText(path);
  if (named.includes(realpathSync(path))) return undefined;
  const pinned = home === undefined ? undefined : pinnedText(home, path);
  const trust = pinned === undefined ? 'none' : pinned === text ? 'pinned' : 'changed';
  const before = trust === 'changed' ? parseDocument(pinned as string, `${path} (as trusted)`) : undefined;
  return { path, document: parseDocument(text, path), trust, before };
}

/** A link and its target are both ways to change the policy. */
const bothNames = (path: string): string[] => [resolve(path), realpathSync(path)];

function freeze(rules: Rules): Rules {
  try {
    return snapshot(rules, 'policy') as unknown as Rules;
  } catch (cause) {
    throw policyError('policy', `is too large once every row is spelt out: ${messageOf(cause)}.`);
  }
}

function seal(draft: Rules, sources: readonly string[], warnings: readonly string[]): Policy {
  const rules = freeze(draft);
  // Origins are left out, so that the same rules have the same digest on every machine.
  const meaning = { ...rules, tools: rules.tools.map((tool) => ({ ...tool, origin: undefined })) };
  return Object.freeze({
    ...rules,
    digest: digest('policy', canonicalJson(meaning as unknown as Json)),
    sources: Object.freeze([...new Set(sources)]),
    warnings: Object.freeze(warnings.map(visible)),
  });
}

/** Bundled packs, then a pinned tidegate.yaml, then the operator's documents. Any fault throws `invalid_policy`. */
export function loadPolicy(options: LoadOptions = {}): Policy {
  const { policy = [], packs = [] } = options;
  const entries = [policy].flat().map(operatorLayer);
  const layers = entries.map(({ layer }) => layer);
  const sources = entries.flatMap(({ paths }) => paths.flatMap(bothNames));
  const found = find(options, sources);
  if (!found) return seal(resolveLayers(packs, layers), sources, []);

  if (found.trust !== 'none') sources.push(...bothNames(found.path));
  // Resolved even when it is not trusted, so that a broken file is an error either way.
  const trusted = resolveLayers(packs, [[found.document], ...layers]);
  if (found.trust === 'pinned') return seal(trusted, sources, []);

  const { before } = found;
  const inForce = before
    ? tighten(resolveLayers(packs, [[restrictionsIn(before)], ...layers]), before.written).rules
    : resolveLayers(packs, layers);
  const { rules, ignored } = tighten(inForce, found.document.written);
  const state = before ? 'has changed since it was trusted. Its earlier restrictions hold, and' : 'is not trusted, so';
  const warning =
    `${found.path} ${state} it only adds tags to declared tools. Ignored: ${ignored || 'nothing'}. ` +
    `After reading it, run: tidegate trust ${FOUND_NAME}`;
  return seal(rules, sources, ignored || before ? [warning] : []);
}
