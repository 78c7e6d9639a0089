// Each check says why a program in one of these small languages may do more than turn its input into output.

const SED_SPACE = /^[\s;{}]+/;
const SED_ADDRESS = /^(?:\d+(?:~\d+)?|\$|[+~]\d+)/;
const SED_PLAIN = /^(?:[=dDgGhHnNpPxzF]|[lqQ] *\d*|[:btT] *\w*(?=[;\n]|$)|[aic#](?:\\\n|[^\n])*|(?=\{))/;

/** What follows the next unescaped delimiter. Inside brackets, seds disagree on whether one counts. */
function afterDelimited(source: string, delimiter: string, isRegex: boolean): string | undefined {
  for (let at = 0; at < source.length; at++) {
    if (source[at] === delimiter) return source.slice(at + 1);
    if (source[at] === '\\') at++;
    else if (isRegex && source[at] === '[') {
      const bracket = /^\[\^?\]?(?:\[:\w+:\]|[^\][]|\[(?![:.=]))*\]/.exec(source.slice(at, at + 200))?.[0];
      if (!bracket || bracket.endsWith('\\]')) return undefined;
      at += bracket.length - 1;
    }
  }
  return undefined;
}

function afterAddress(source: string): string | undefined {
  if (!/^[/\\]/.test(source)) return source.replace(SED_ADDRESS, '');
  const start = source.startsWith('/') ? 0 : 1;
  return afterDelimited(source.slice(start + 1), source.charAt(start), true)?.replace(/^[IM]*/, '');
}

function afterSedCommand(source: string): string | undefined {
  let rest = afterAddress(source);
  if (rest && /^ *,/.test(rest)) rest = afterAddress(rest.replace(/^ *, */, ''));
  rest = rest?.replace(/^[ !]+/, '');
  if (rest === undefined) return undefined;
  const [, name, delimiter = ''] = /^([sy])([^\w\s\\[\]])/.exec(rest) ?? [];
  if (!name) return SED_PLAIN.test(rest) ? rest.replace(SED_PLAIN, '') : undefined;
  const replacement = afterDelimited(rest.slice(2), delimiter, name === 's');
  const flags = replacement === undefined ? undefined : afterDelimited(replacement, delimiter, false);
  const after = flags?.replace(/^[gpiImM\d ]*/, '');
  return after && !/^[;}\n]/.test(after) ? undefined : after;
}

export function sedObjection(source: string): string | undefined {
  let rest: string | undefined = source.replace(SED_SPACE, '');
  while (rest) rest = afterSedCommand(rest)?.replace(SED_SPACE, '');
  return rest === undefined ? 'its sed script may read, write or run something' : undefined;
}

/** Whether the statement that starts here sends its output to a file or a command. */
function redirects(statement: string): boolean {
  let depth = 0;
  for (const { 0: token, index } of statement.matchAll(/"(?:\\.|[^"\\])*"|\|\||[()/#;}>|]/gs)) {
    // A regular expression or comment could hide a quote, so nothing after one is trusted to be a string.
    if (token === '/' || token === '#') return /[>|]/.test(statement.slice(index));
    if (token === ';' || token === '}') return false;
    if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
    if (token === '|' || (token === '>' && depth <= 0)) return true;
  }
  return false;
}

export function awkObjection(source: string): string | undefined {
  const isRich =
    source.length > 8192 || /(?<![a-z_])system|getline|ARGV|ENVIRON|SYMTAB|@\s*[a-z_]\w*\s*["(]|\\\r?\n/i.test(source);
  const writes = (): boolean => [...source.matchAll(/print/g)].some(({ index }) => redirects(source.slice(index)));
  return isRich || writes() ? 'its awk program may read, write or run something' : undefined;
}

export const jqReadsEnvironment = (source: string): boolean =>
  /(?<![.\w])(?:(?:str)?env|envsubst|ENV)\b|\d\.env/.test(source);

export const jqObjection = (source: string): string | undefined =>
  /(?<![.\w"])(?:import\s*"|include\s*"|(?:(?:str)?_?load\w*|eval|system)\s*\()|modulemeta|(?:import|include)\s*#/.test(
    source,
  )
    ? 'its filter loads other files'
    : undefined;
