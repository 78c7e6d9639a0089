const MAX_WORDS = 256;

function sequence(body: string): string[] | undefined {
  const [, from, to] = /^(0|[1-9]\d{0,8})\.\.(0|[1-9]\d{0,8})$/.exec(body) ?? [];
  const length = Math.abs(Number(to) - Number(from)) + 1;
  if (!(length <= MAX_WORDS)) return undefined;
  return Array.from({ length }, (_, at) => String(Number(from) + at * Math.sign(Number(to) - Number(from))));
}

/** Splits at the first group of braces: the text before it, its alternatives, and the text after it. */
function firstGroup(word: string): [string, string[] | undefined, string] {
  const open = word.indexOf('{');
  const choices: string[] = [];
  for (let [at, from, depth] = [open, open + 1, 0]; at < word.length; at++) {
    if (word[at] === '{') depth++;
    if (depth === 1 && (word[at] === ',' || word[at] === '}')) {
      choices.push(word.slice(from, at));
      from = at + 1;
    }
    if (word[at] === '}' && --depth === 0) {
      return [word.slice(0, open), choices.length > 1 ? choices : sequence(choices[0] ?? ''), word.slice(at + 1)];
    }
  }
  return [word, undefined, ''];
}

/** The words of `{a,b{c,d}}` or `{1..3}`. Undefined for any with quotes, expansions or too many words. */
export function expandBraces(source: string): string[] | undefined {
  if (source.length > 2000 || /[\\'"$`~()<>]/.test(source)) return undefined;
  const [pending, words] = [[source], [] as string[]];
  for (let word = pending.shift(); word !== undefined; word = pending.shift()) {
    if (!word.includes('{')) words.push(word);
    else {
      const [before, choices, after] = firstGroup(word);
      if (!choices || words.length + pending.length + choices.length > MAX_WORDS) return undefined;
      pending.unshift(...choices.map((choice) => before + choice + after));
    }
  }
  return words;
}
