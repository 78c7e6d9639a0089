// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
// Real zsh, in throwaway folders. The worst that a line here does is to make an empty file.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { diskAt } from '../../../src/resolve/disk.ts';
import { analyse } from '../../../src/resolve/shell/analyse.ts';
import { BUILTINS } from '../../../src/resolve/shell/builtins.ts';
import { lookUp } from '../../../src/resolve/shell/command.ts';
import { COMMANDS } from '../../../src/resolve/shell/commands/index.ts';
import { project } from '../../shell/project.ts';
import { LINES, SUM } from '../../shell/zsh-lines.ts';

const hasZsh = spawnSync('zsh', ['--version']).status === 0;
if (!hasZsh) console.warn('zsh is not installed, so its tests are skipped. .ci/suites/zsh.sh installs it.');

const { cwd, home, context } = project();
const [seed, numRuns] = [Number(process.env.FUZZ_SEED ?? 5), Number(process.env.FUZZ_RUNS ?? 2500)];

const run = (shell, input, folder = cwd) =>
  spawnSync(shell, ['-s'], {
    input,
    cwd: folder,
    env: { HOME: home, PATH: '/usr/bin:/bin', LANG: 'C.UTF-8' },
  }).stdout.toString();
const apart = (line) => `(eval '${line.replaceAll("'", "'\\''")}') </dev/null 2>/dev/null`;

let folders = 0;
function emptyFolder() {
  const folder = join(home, `run${folders++}`);
  mkdirSync(join(folder, 'src'), { recursive: true });
  return folder;
}

const isUnderstood = ({ unknown, runs }) => unknown.length + runs.length === 0;

function sample(pieces, maxLength, separator) {
  const chosen = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength });
  return [...new Set(fc.sample(chosen, { seed, numRuns }).map((some) => some.join(separator)))];
}

/** Runs each understood line in a folder of its own, and gives those that made a file which the analysis did not name. */
function surprises(lines) {
  const model = emptyFolder();
  const understood = lines
    .map((line) => ({ line, effects: analyse(line, diskAt(model, home)) }))
    .filter(({ effects }) => isUnderstood(effects) && effects.writes.every(({ path }) => path.startsWith(`${model}/`)))
    .map((one) => ({ ...one, folder: emptyFolder() }));
  expect(understood.length).toBeGreaterThan(200);
  run('zsh', understood.map(({ line, folder }) => `cd ${folder} && ${apart(line)} >/dev/null`).join('\n'));
  const isForeseen = ({ writes }, name) => name === 'src' || writes.some(({ path }) => path === join(model, name));
  return understood
    .filter(({ effects, folder }) => !readdirSync(folder).every((name) => isForeseen(effects, name)))
    .map(({ line }) => line);
}

describe.skipIf(!hasZsh)('real zsh', () => {
  test.each(LINES)('differs from bash on %s', (line, twin) => {
    const marks = (shell, script, folder = emptyFolder()) => {
      run(shell, apart(script), folder);
      return existsSync(join(folder, 'mark'));
    };
    expect([marks('zsh', line), marks('bash', line), marks('zsh', twin)]).toEqual([true, false, false]);
  });

  test('a word that is understood expands as in bash, unless zsh refuses it', () => {
    const pieces =
      String.raw`src a.ts r h é 1 / . .. , : :r :h = == ~ ^ # % + - ! @ * ? ** [ ] [1] [ab] { } {} {a,b} {,a} {1..2}
      {a..c} $ $v $v $s $g $e $t "$v" "$s" "$e" " " '' \\ \$ \~ $'\x61' $'\141' $'\ca' $'\q' $"a" $(echo$IFS) $(pwd) ls root`.split(
        /\s+/,
      );
    const braced = ['${v}', '${v%.ts}', '${v##*/}', '${v:-a}', '${e:-a}', '\\\n', '$(echo a b)', '"$(echo "$g")"'];
    const prelude = "v=src/a.ts; s='src web'; g='src/*'; e=; t='~';";
    const words = sample([...pieces, ...braced], 4, '');
    const lines = words
      .flatMap((word) => [`SHOW ${word}`, `x=${word}; SHOW "$x"`])
      .filter((line) => isUnderstood(analyse(`${prelude} ${line.replace('SHOW', 'cat --')}`, context)))
      // The shells list folders in their own ways, and the analysis covers both.
      .filter((line) => !/\*\*|\.[*?[]|\[.*\]/s.test(line));
    const script = lines.map((line) => `${apart(line.replace('SHOW', "printf '<%s>' _"))}; printf '\\0'`);
    const [bash, zsh] = ['bash', 'zsh'].map((shell) => run(shell, [prelude, ...script].join('\n')).split('\0'));
    const plain = (shown) => shown.replace(/\/+/g, '/').split('>').sort().join();
    const differing = lines.flatMap((line, at) =>
      zsh[at] && plain(zsh[at]) !== plain(bash[at]) ? [`${line}  ${bash[at]}  ${zsh[at]}`] : [],
    );
    expect(differing).toEqual([]);
    expect(zsh.filter(Boolean).length).toBeGreaterThan(1000);
  });

  test('no builtin that is understood evaluates its words', () => {
    const names = run('zsh', 'print -l ${(k)builtins} ${(k)reswords}').trim().split('\n');
    const described = names.filter((name) => name !== 'kill' && (BUILTINS.has(name) || lookUp(COMMANDS, name)));
    const words = sample([SUM, 'x', '"$x"', '"$op"', ...'-t -v -n -a -eq = ! -- %d %s 1'.split(' ')], 3, ' ');
    const prelude = `x=${SUM}; a=$x; eq=$x; read op <<< -t;`;
    const lines = described.flatMap((name) =>
      words
        .slice(0, /^(?:test|printf)$/.test(name) ? numRuns / 10 : numRuns / 200)
        .concat(SUM, `-p ${SUM}`, `-n ${SUM}`)
        .map((rest) => `${prelude} for i in 1; do ${name} ${rest}${name === '[' ? ' ]' : ''}; done`),
    );
    expect(surprises(lines)).toEqual([]);
  });

  test('a line that is understood writes only the files that the analysis names', () => {
    const pieces = String.raw`> > >> >| >& &> < <> <<< 2 10 ! | & ; - p a b $f :r $x $HOME [x] ( ) { } # " ' \ = $ $(( ))`;
    const more = [' ', ' ', ' ', ' ', '\n', '\\\n', '`', '$(', '${u:-', ' touch b', '<<E\n', '\nE\n', '\nE'];
    const lines = sample([...pieces.replace('$HOME', '$#').split(' '), ...more], 5, '');
    expect(surprises(lines.map((rest) => `f=a.b; x=${SUM}; touch a ${rest}`))).toEqual([]);
  });

  test('no sum or parameter that is understood evaluates text', () => {
    const pieces = [
      ...'x n 1 1 $x $n $# + - = , ? : ( ) [x] path # % / ~ @ * { } " .(e:touch\\ mark:)'.split(/(?<!\\) /),
      ' ',
    ];
    const forms = [
      'echo $((_))',
      '((_))',
      'for ((_; 0; )); do :; done',
      'echo ${n_}',
      'echo "${path_}"',
      'echo ${u:-_}',
    ];
    const lines = sample(pieces, 4, '').map((inner, at) => forms[at % forms.length].replace('_', () => inner));
    expect(surprises(lines.map((line) => `n=1; x=${SUM}; ${line}`))).toEqual([]);
  });

  test('no variable that a shell gives a meaning can be set unnoticed', () => {
    const modules = 'parameter zleparameter datetime system mapfile langinfo terminfo termcap watch sched';
    const special = '${(k)parameters[(R)*(special|integer|array|association|readonly)*]}';
    const inZsh = run('zsh', `for m in ${modules}; do zmodload zsh/$m; done; print -l ${special}`);
    const inBash = run('bash', 'declare -p').match(/(?<=^declare -\w*[aAir]\w* )\w+/gm);
    const names = [...inZsh.split('\n'), ...inBash].filter((name) => /^[a-z]/i.test(name));
    expect(names.length).toBeGreaterThan(100);
    // These hold whatever text they are given.
    const quiet = names.filter((name) => !/^(?:TERM|LANG|LC_\w+)$/.test(name));
    expect(quiet.filter((name) => isUnderstood(analyse(`${name}=a`, context)))).toEqual([]);
  });
});
