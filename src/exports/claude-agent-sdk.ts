export { withTidegate } from '../adapters/frameworks/claude-agent-sdk.ts';
export type { AgentOptions } from '../adapters/frameworks/options.ts';
