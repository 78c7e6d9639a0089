import { shellQuoted } from '../../base/text.ts';
import { diskAt } from '../../resolve/disk.ts';
import { analyse } from '../../resolve/shell/analyse.ts';

const IDLE = 'GIT_EDITOR=true GIT_SEQUENCE_EDITOR=true EDITOR=true VISUAL=true';

export const NEEDS_TERMINAL =
  'Tidegate stopped this command: it may open an editor or a prompt whose input no hook sees, and one of the ' +
  "host's permission rules keeps Tidegate from switching that off. Use -m, --no-edit or --ff-only, or ask the user to run it.";

export const mayPrompt = (command: string, cwd: string): boolean => analyse(command, diskAt(cwd)).prompts;

/** The line with no editor, and no terminal for its input or output, so that a prompt ends and a pager only prints. */
export const withoutTerminal = (line: string): string =>
  `set -o pipefail; (set +o pipefail; export ${IDLE}; eval ${shellQuoted(line)}) </dev/null 2>&1 | cat`;
