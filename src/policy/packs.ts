import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../base/package.ts';

const folder = (): string => join(packageRoot(), 'packs');

export const packPath = (name: string): string => join(folder(), `${name}.yaml`);

/** The packs that an operator can choose. The base pack is always loaded. */
export const packNames = (): string[] =>
  readdirSync(folder())
    .filter((file) => file.endsWith('.yaml') && file !== 'base.yaml')
    .map((file) => file.slice(0, -'.yaml'.length))
    .sort();
