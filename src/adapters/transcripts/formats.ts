import type { JsonObject } from '../../base/json.ts';
import type { Format } from './entry.ts';
import { openAiChat } from './openai.ts';

/** The most particular first. */
const FORMATS: readonly Format[] = [openAiChat];

/** With no match, the chat format's reader says what the line lacks. */
export const formatOf = (line: JsonObject): Format => FORMATS.find((format) => format.recognises(line)) ?? openAiChat;
