#!/usr/bin/env node
import { isHookCall, startHook } from './hook/start.ts';

// Built as CommonJS. A host starts a hook twice for each tool call, and Node's module loader alone would use up a
// third of the time that one may take.
const [name, ...argv] = process.argv.slice(2);
if (name === 'hook' && isHookCall(argv)) startHook(argv);
else import('./dispatch.ts');
