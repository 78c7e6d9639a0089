import { isAbsolute, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageVersion } from '../base/package.ts';
import type { SpawnCheck } from '../spawn/check.ts';
import { describeSpawn, nameList, undeclaredIn } from '../spawn/describe.ts';

/** A check, with the place that declares what was checked. */
export interface PlacedCheck {
  readonly check: SpawnCheck;
  readonly file?: string | undefined;
  readonly line?: number | undefined;
  /** For a client config, its servers that are not behind the proxy. */
  readonly unguarded?: readonly string[];
}

const RULES = {
  lethal_trifecta: 'An agent holds private data, untrusted input and a way out',
  undeclared_tools: 'An agent holds tools that the policy does not declare',
};

const LEVELS = { refused: 'error', warned: 'warning', guarded: 'note', pass: 'note' } as const;

/** Code scanning wants paths from the root of the repository. */
function uriOf(file: string): string {
  const path = relative('.', file);
  const outside = path.startsWith('..') || isAbsolute(path);
  return outside ? pathToFileURL(resolve(file)).href : path.split(sep).map(encodeURIComponent).join('/');
}

function resultsOf({ check, file, line = 1 }: PlacedCheck): object[] {
  const location = {
    ...(file && { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine: line } } }),
    logicalLocations: [{ name: check.role }],
  };
  const result = (ruleId: keyof typeof RULES, level: string, text: string): object => ({
    ruleId,
    level,
    // In a SARIF message, square brackets make a link.
    message: { text: text.replace(/[[\]]/g, '\\$&') },
    locations: [location],
  });
  const results: object[] = [];
  const forUndeclared = check.reason === 'undeclared_tools';
  if (check.offending.length > 0 && check.decision !== 'guarded' && !forUndeclared) {
    results.push(result('lethal_trifecta', LEVELS[check.decision], describeSpawn(check)));
  }
  const undeclared = undeclaredIn(check);
  if (undeclared.length > 0) {
    const level = forUndeclared ? LEVELS[check.decision] : 'warning';
    results.push(
      result('undeclared_tools', level, `Not declared, so they may bring any leg: ${nameList(undeclared)}.`),
    );
  }
  return results;
}

export function sarifOf(checks: readonly PlacedCheck[]): object {
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      { tool: { driver: { name: 'tidegate', version: packageVersion(), rules } }, results: checks.flatMap(resultsOf) },
    ],
  };
}
