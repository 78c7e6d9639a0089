import { existsSync, readdirSync } from 'node:fs';

const modulesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []).map((file) => file.replace(/\.ts$/, ''));
const named = (folder, prefix) =>
  Object.fromEntries(modulesIn(folder).map((name) => [`${prefix}/${name}`, `${folder}/${name}.ts`]));

export default {
  entry: {
    cli: 'src/cli/main.ts',
    'demo-server': 'src/cli/demo/server.ts',
    ...named('src/cli/commands', 'commands'),
    ...named('src/exports', 'exports'),
  },
  format: 'esm',
  platform: 'node',
  target: 'node20',
  fixedExtension: false,
  dts: false,
  logLevel: 'warn',
  outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js' },
  clean: ['dist/chunks', 'dist/commands', 'dist/exports'],
};
