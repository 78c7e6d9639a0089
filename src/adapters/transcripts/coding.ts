import { readPrompt } from '../hooks/prompt.ts';
import { ANYTHING } from '../hooks/unseen.ts';
import type { Entry } from './entry.ts';

// What the transcripts of coding agents have in common.

export function promptEntries(text: string): Entry[] {
  const { words, files, foreign } = readPrompt(text);
  const entries: Entry[] = [];
  if (words !== '') entries.push({ type: 'words', text: words });
  if (files.length > 0) entries.push({ type: 'files', paths: files });
  if (foreign) entries.push(outOfSight('text that the host added to a prompt'));
  return entries;
}

export const outOfSight = (name: string): Entry => ({
  type: 'content',
  name,
  tags: ['untrusted_input', 'private_data'],
});

export const UNKNOWN_HISTORY: Entry = {
  type: 'content',
  name: 'the history of an earlier conversation',
  tags: ANYTHING,
};
