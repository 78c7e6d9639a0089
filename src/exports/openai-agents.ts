export { guardRun, type OpenAiOptions } from '../adapters/frameworks/openai-agents.ts';
