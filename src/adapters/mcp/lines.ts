import type { RequestId } from '@modelcontextprotocol/server';
import { MAX_MESSAGE_BYTES } from './framing.ts';

const EDGE = 256;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[\w.:-]*")`;
const OTHER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[\w./]*"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{(?:\s*${OTHER}\s*,)*\s*${ID}`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${OTHER})*\s*\}\s*$`);

/** Writers put a message's id before or after its body, so the ends of a line that was not kept still name it. */
function idAtEdges(head: string, tail: string): RequestId | null {
  const spelt = (ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1];
  return spelt === undefined ? null : spelt.startsWith('"') ? spelt.slice(1, -1) : Number(spelt);
}

/** Splits bytes into lines. A line past the limit is dropped as it arrives, and the stream goes on. */
export function lineReader(
  onLine: (line: string) => void,
  onTooLarge: (id: RequestId | null) => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  let head: string | undefined;

  const keep = (part: Buffer): void => {
    parts.push(part);
    size += part.length;
    if (size <= MAX_MESSAGE_BYTES) return;
    const kept = Buffer.concat(parts);
    head ??= kept.toString('utf8', 0, EDGE);
    parts = [kept.subarray(-EDGE)];
  };
  const finish = (): void => {
    const text = (parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)).toString().trim();
    const dropped = head;
    [parts, size, head] = [[], 0, undefined];
    if (dropped !== undefined) onTooLarge(idAtEdges(dropped, text));
    else if (text) onLine(text);
  };
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      keep(chunk.subarray(start, end));
      finish();
      start = end + 1;
    }
    if (start < chunk.length) keep(chunk.subarray(start));
  };
}
