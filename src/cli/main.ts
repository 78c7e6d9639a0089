#!/usr/bin/env node
import { createRequire } from 'node:module';

// The way in for `node dist/cli.js`. The installed command is bin.ts, which starts sooner.
if (process.argv[2] === 'hook') createRequire(import.meta.url)('./cli.cjs');
else await import('./dispatch.ts');
