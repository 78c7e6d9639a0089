import { basename, join } from 'node:path';
import { dig, isList, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { objectOr, outsideContent, promptEvents, textOr, UNKNOWN_HISTORY } from '../event.ts';
import { readPrompt } from '../prompt.ts';
import { textIfFile, textsIn } from '../settings.ts';
import { type Entry, type Format, type Reader, spelt } from '../transcript.ts';
import { blocksOf, nameOf, resultOf, textIn } from './blocks.ts';
import { claudeUse } from './tools.ts';

const SLASH_COMMAND = /^\s*<command-(?:message|name)>/;

/** A slash command is recorded in tags, with what the user typed after it as its arguments. */
const typedIn = (text: string): string =>
  SLASH_COMMAND.test(text) ? (/<command-args>(.*)<\/command-args>/s.exec(text)?.[1] ?? '') : text;

function attached({ type, filename, path, files, prompt }: JsonObject): Entry[] {
  if (type === 'queued_command')
    return promptEvents(readPrompt(isList(prompt) ? textIn(prompt.filter(isObject)) : (textOr(prompt) ?? '')));
  if (type === 'mcp_resource') return [outsideContent('an MCP resource')];
  if (type !== 'file' && type !== 'nested_memory' && type !== 'instructions') return [];
  return [
    {
      kind: 'files',
      paths: textsIn(isList(files) ? files.map((file) => dig(file, 'path') ?? null) : (filename ?? path)),
    },
  ];
}

class Transcript {
  readonly #file: string;
  readonly #subAgents = new Set<string>();
  #started = false;
  #spoken = false;

  constructor(file: string) {
    this.#file = file;
  }

  read: Reader = (line) => {
    const cwd = textOr(line.cwd);
    const entries = this.#entriesOf(line);
    if (this.#started || (cwd === undefined && entries.length === 0)) return entries;
    this.#started = true;
    return [{ kind: 'start', id: textOr(line.sessionId) ?? basename(this.#file), cwd }, ...entries];
  };

  #entriesOf(line: JsonObject): Entry[] {
    if (line.type === 'attachment') return attached(objectOr(line.attachment));
    if (line.type !== 'user' && line.type !== 'assistant') return [];
    const blocks = blocksOf(dig(line.message, 'content'), 'message');
    const isFirst = !this.#spoken;
    this.#spoken = true;
    if (line.isCompactSummary) return isFirst ? [UNKNOWN_HISTORY] : [];
    const entries = blocks.flatMap((block): Entry[] => {
      if (block.type === 'tool_use') {
        const use = claudeUse(nameOf(block, 'message'), objectOr(block.input));
        return [{ kind: 'use', id: spelt(block.id), use, cwd: textOr(line.cwd) }];
      }
      if (block.type !== 'tool_result') return [];
      return [
        ...this.#subAgent(dig(line.toolUseResult, 'agentId')),
        { kind: 'result', id: spelt(block.tool_use_id), result: resultOf(block) },
      ];
    });
    const isTyped = line.type === 'user' && !line.isMeta && !line.isSidechain;
    return isTyped ? [...entries, ...promptEvents(readPrompt(typedIn(textIn(blocks))))] : entries;
  }

  /** A sub-agent's calls belong to this conversation, but are kept in a file of their own. */
  #subAgent(id: Json | undefined): Entry[] {
    if (typeof id !== 'string' || this.#subAgents.has(id)) return [];
    this.#subAgents.add(id);
    try {
      const file = join(this.#file.replace(/\.jsonl$/, ''), 'subagents', basename(`agent-${id}.jsonl`));
      const lines = textIfFile(file).trim().split('\n');
      return lines.flatMap((text) => this.#entriesOf({ ...JSON.parse(text), isSidechain: true }));
    } catch {
      return [outsideContent('a sub-agent whose transcript cannot be read')];
    }
  }
}

/** The files under ~/.claude/projects: one conversation each. */
export const claudeCodeTranscript: Format = {
  name: 'Claude Code',
  packs: ['coding'],
  recognises: (line) =>
    typeof line.type === 'string' && ['sessionId', 'leafUuid', 'messageId', 'parentUuid'].some((key) => key in line),
  reader: (file) => new Transcript(file).read,
};
