// Reads from a program's own help which of its options take a value. Nothing but help is ever run.
import { spawnSync } from 'node:child_process';

const ENV = {
  PATH: process.env.PATH,
  HOME: '/nonexistent',
  LC_ALL: 'C',
  MANWIDTH: '400',
  COLUMNS: '400',
  NO_COLOR: '1',
};

const SEEN = new Map();

export function output([program, ...args], cwd) {
  const key = [program, ...args].join(' ');
  if (SEEN.has(key)) return SEEN.get(key);
  const { error, stdout, stderr } = spawnSync(program, args, { cwd, env: ENV, encoding: 'utf8', input: '' });
  if (error) throw error;
  return SEEN.set(key, stdout + stderr).get(key);
}

const NAME = String.raw`(?:--(?:\[no-\])?\w[\w.-]*|-[\w#.])`;
/** One spelling, and what follows it up to the next: `-f <file>`, `--color[=WHEN]`, `-n[<n>]`. */
const SPELLING = new RegExp(String.raw`(?:^|,? +|,|\| ?)(${NAME})((?:(?!(?:,? +|,|\| ?)-).)*)`, 'g');

function kindOf(after) {
  if (/^\[=\]|^=| </.test(after.replace(/^\[[^\]]{2,}\]/, ''))) return 'value';
  if (/^ ?\[(?!HOST|user|protocol)/.test(after)) return 'optional';
  return after.trim() ? 'value' : 'flag';
}

/** Gives `flag`, `optional` (only if attached) or `value` for each option that starts a line or is in a synopsis. */
export function optionsIn(help) {
  const options = new Map();
  const isManual = /^NAME$/m.test(help);
  const lines = help.split('\n');
  for (const [at, line] of lines.entries()) {
    // In a manual's running text, any line may happen to start with an option.
    if (isManual && lines[at - 1]?.trim() && !/^\S|^ *-/.test(lines[at - 1])) continue;
    const [head = ''] = line
      .trim()
      .replace('-<number>, ', '')
      .replace(/^(-\w,?) +(?=--)/, '$1 ')
      .split(/ {2,}|\t|: /);
    if (!new RegExp(`^${NAME}(?:$|[ ,=[<|])`).test(head)) continue;
    const spellings = [...head.matchAll(SPELLING)];
    // A description may follow after a single space.
    const kinds = spellings.map(([, , after]) => kindOf(/^ [A-Za-z][a-z]*,? [a-z]{2}/.test(after) ? '' : after));
    const shared = kinds.find((kind) => kind !== 'flag');
    spellings.forEach(([, name], at) => {
      const kind = kinds[at] === 'flag' && (shared === 'value' || name.length > 2) ? (shared ?? 'flag') : kinds[at];
      for (const spelt of new Set([name.replace('[no-]', ''), name.replace('[no-]', 'no-')]))
        if (!options.has(spelt)) options.set(spelt, kind);
    });
  }
  for (const [, letters, value] of help.matchAll(/\[-([A-Za-z\d]+)( [^\]|-][^\]]*)?\]/g)) {
    for (const letter of value && letters.length > 1 ? '' : letters)
      if (!options.has(`-${letter}`)) options.set(`-${letter}`, value ? 'value' : 'flag');
  }
  return options;
}
