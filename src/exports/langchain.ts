export { guardTools, tidegateMiddleware } from '../adapters/frameworks/langchain.ts';
export type { LangChainOptions } from '../adapters/frameworks/langchain-calls.ts';
