import type { Policy } from '../../policy/policy.ts';
import { diskAt } from '../../resolve/disk.ts';
import type { ShellContext } from '../../resolve/shell/effects.ts';
import { isUnder } from '../../values/path.ts';

/**
 * The disk for hosts on other machines: only the policy's workspace can be listed or read. Objections quote what a
 * pattern matched and where a repository pushes, so any more would let a host browse the service's machine.
 */
export function sharedDisk({ files }: Policy): (cwd: string) => ShellContext {
  // From the service's own folder, since a host chooses its `cwd`.
  const own = diskAt(process.cwd());
  const shared = files.workspace.flatMap((folder) => own.resolve(folder, own.cwd) ?? []);
  const ifShared =
    <T>(look: (path: string, maxBytes?: number) => T) =>
    (path: string, maxBytes?: number): T | undefined => {
      const real = own.resolve(path, own.cwd);
      return real !== undefined && shared.some((folder) => isUnder(real, folder)) ? look(real, maxBytes) : undefined;
    };
  return (cwd) => ({
    ...diskAt(cwd),
    list: ifShared(own.list),
    read: ifShared(own.read),
    entries: ifShared(own.entries),
    status: ifShared(own.status),
  });
}
