import { constants } from 'node:fs';
import { type FileHandle, mkdir, open, readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codedError } from '../../base/errors.ts';
import { decodeText } from '../../base/text.ts';
import { diskAt } from '../../resolve/disk.ts';
import { guarded, MAX_BYTES, type ToolContext, textArgument, tooLarge } from './guarded.ts';

/** The same resolution as the gate's, so that the tool opens the file that was judged. */
function pathOf({ cwd }: ToolContext, args: unknown): string {
  const spelt = textArgument(args, 'path');
  const path = diskAt(cwd).resolve(spelt, cwd);
  if (path === undefined) throw codedError('invalid_input', `cannot tell where ${JSON.stringify(spelt)} leads`);
  return path;
}

/** Never follows a link that has just appeared, waits on a pipe or touches a device. */
async function withFile<T>(
  path: string,
  flags: number,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const status = await file.stat();
    if (!status.isFile()) throw codedError('invalid_input', `${path} is not a file`);
    return await use(file, status.size);
  } finally {
    await file.close();
  }
}

export const readFile = (context: ToolContext, args: unknown): Promise<string> =>
  guarded(context, { tool: 'file_read', args }, async (judged) => {
    const path = pathOf(context, judged);
    const bytes = await withFile(path, constants.O_RDONLY, (file, size) => {
      if (size > MAX_BYTES) throw tooLarge(path);
      return file.readFile();
    });
    try {
      return decodeText(bytes);
    } catch {
      throw codedError('invalid_input', `${path} is not UTF-8 or UTF-16 text`);
    }
  });

export const listFolder = (context: ToolContext, args: unknown): Promise<string[]> =>
  guarded(context, { tool: 'file_list', args }, async (judged) => {
    const entries = await readdir(pathOf(context, judged), { withFileTypes: true });
    return entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
  });

export const writeFile = (context: ToolContext, args: unknown): Promise<string> =>
  guarded(context, { tool: 'file_write', args }, async (judged) => {
    const [path, content] = [pathOf(context, judged), textArgument(judged, 'content')];
    await mkdir(dirname(path), { recursive: true });
    await withFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC, (file) => file.writeFile(content));
    return `Wrote ${Buffer.byteLength(content)} bytes.`;
  });
