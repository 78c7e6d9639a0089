import type { JsonObject } from '../../base/json.ts';
import { HOSTS } from '../../hosts/hosts.ts';
import type { Format } from '../../hosts/transcript.ts';
import { anthropicEntries, isAnthropic } from './anthropic.ts';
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

const FORMATS: readonly Format[] = [chat, ...Object.values(HOSTS).flatMap(({ transcript }) => transcript ?? [])];

/** With no match, the chat format's reader says what the line lacks. */
export const formatOf = (line: JsonObject): Format => FORMATS.find((format) => format.recognises(line)) ?? chat;
