export { type AiOptions, withTidegate } from '../adapters/frameworks/ai.ts';
