import type { JsonObject } from '../../base/json.ts';
import { anthropicEntries, isAnthropic } from './anthropic.ts';
import { claudeCodeTranscript } from './claude-code.ts';
import { codexTranscript } from './codex.ts';
import type { Format } from './entry.ts';
import { openAiChat } from './openai.ts';

/** The two dialects look alike until a tool is called, so each line is told apart by itself. */
const chat: Format = {
  ...openAiChat,
  name: 'OpenAI or Anthropic messages',
  reader(file) {
    const openAiEntries = openAiChat.reader(file);
    return (line, number) => (isAnthropic(line) ? anthropicEntries : openAiEntries)(line, number);
  },
};

const FORMATS: readonly Format[] = [chat, codexTranscript, claudeCodeTranscript];

/** With no match, the chat format's reader says what the line lacks. */
export const formatOf = (line: JsonObject): Format => FORMATS.find((format) => format.recognises(line)) ?? chat;
