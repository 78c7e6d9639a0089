// A host's own rules about commands, as patterns.

/** Matches a command line that holds one choice of each word, in order. It errs towards matching. */
export function wordsPattern(words: readonly (readonly string[])[]): RegExp {
  const literal = (word: string): string => word.replace(/[^\w]/g, '\\$&');
  return new RegExp(words.map((choices) => `(?<!\\w)(?:${choices.map(literal).join('|')})`).join('.*?'), 's');
}

/** For a rule such as `npm publish:*` or `git * main`. */
export const rulePattern = (rule: string): RegExp =>
  wordsPattern((rule.replace(/:\*$/, '').match(/[^\s*'"\\]+/g) ?? []).map((word) => [word]));

/** The patterns of rules written as `Tool(command)`. */
export const toolRules = (rules: readonly string[], tool: RegExp): RegExp[] =>
  rules.flatMap((rule) => {
    const [, name = '', command] = /^(\w+)\((.+)\)$/s.exec(rule) ?? [];
    return command && tool.test(name) ? [rulePattern(command)] : [];
  });
