import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { packageRoot } from './package.ts';

function dependenciesOf(folder: string): string[] {
  const manifest = join(folder, 'package.json');
  const { resolve } = createRequire(manifest);
  return Object.keys(JSON.parse(readFileSync(manifest, 'utf8')).dependencies ?? {}).flatMap((name) => {
    const places = (resolve.paths(name) ?? []).map((modules) => join(modules, name));
    return places.find((place) => existsSync(join(place, 'package.json'))) ?? [];
  });
}

/** The folders that the gate's own code loads from. Installed in a project, they lie inside the workspace. */
export function ownCode(): string[] {
  const root = realpathSync(packageRoot());
  if (!root.includes('/node_modules/')) return [join(root, 'dist'), join(root, 'packs')];
  const packages = new Set([root]);
  for (const folder of packages)
    for (const dependency of dependenciesOf(folder)) packages.add(realpathSync(dependency));
  return [...packages];
}
