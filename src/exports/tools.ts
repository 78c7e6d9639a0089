export { type ToolDefinition, toolDefinitions } from '../adapters/tools/definitions.ts';
export type { Page } from '../adapters/tools/fetch.ts';
export type { CommandResult } from '../adapters/tools/shell.ts';
export { type GuardedTools, guardedTools, type ToolOptions } from '../adapters/tools/tools.ts';
