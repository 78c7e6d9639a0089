/** What a command line really starts, once launchers such as npx, uvx and docker are taken off. */
export interface Program {
  readonly source: 'npm' | 'pypi' | 'image' | 'installed';
  readonly name: string;
  readonly args: readonly string[];
}

/** Options that cannot change which program runs. Any other option leaves the program unknown. */
interface Options {
  readonly flags: RegExp;
  readonly valued?: RegExp;
}

const NPM: Options = { flags: /^(?:-y|--yes|-q|--quiet|-s|--silent|--no-install|--prefer-o(?:ff|n)line|--bun|--)$/ };
const PYPI: Options = { flags: /^(?:-q|--quiet|--isolated|--refresh|--native-tls)$/, valued: /^(?:-p|--python)$/ };
const CONTAINER: Options = {
  flags: /^(?:-[it]{1,2}|--interactive|--rm|--init|--read-only)$/,
  valued: /^(?:-[evuwp]|--(?:env|env-file|volume|mount|name|network|pull|platform|user|workdir|publish|add-host))$/,
};

// A version or tag only: `name@npm:other` and `name@github:fork` are other programs.
const NPM_PACKAGE = /^((?:@[\w.-]+\/)?[\w.-]+)(?:@[\^~]?\w[\w.-]*)?$/;
const PYPI_PACKAGE = /^([\w.-]+)(?:(?:@|==)\w[\w.]*)?$/;
const IMAGE = /^(?:docker\.io\/)?([\w./-]+)(?::[\w.-]+)?(?:@sha256:[0-9a-f]{64})?$/;
const ARCHIVE = /\.(?:tgz|tar|gz|whl|zip)$/i;

function afterOptions(words: readonly string[], { flags, valued }: Options): readonly string[] {
  let at = 0;
  for (let word = words[at]; word?.startsWith('-'); word = words[at]) {
    if (flags.test(word)) at += 1;
    else if (valued?.test(word.split('=', 1)[0] as string)) at += word.includes('=') ? 1 : 2;
    else return [];
  }
  return words.slice(at);
}

function named(source: Program['source'], form: RegExp, [spelt = '', ...args]: readonly string[]): Program | undefined {
  const name = ARCHIVE.test(spelt) ? undefined : form.exec(spelt)?.[1];
  return name === undefined ? undefined : { source, name, args };
}

function installed(path: string, args: readonly string[]): Program {
  const segments = path.split(/[\\/]/);
  const inside = segments.includes('node_modules') ? segments.slice(segments.lastIndexOf('node_modules') + 1) : [];
  const [first] = inside;
  if (first === undefined || first === '.bin' || inside.includes('..')) {
    return { source: 'installed', name: (segments.at(-1) as string).replace(/\.(?:exe|cmd|bat)$/i, ''), args };
  }
  return { source: 'npm', name: inside.slice(0, first.startsWith('@') ? 2 : 1).join('/'), args };
}

export function programOf([command = '', ...args]: readonly string[]): Program | undefined {
  const launcher = installed(command, args);
  const [first = '', ...rest] = args;
  const name = launcher.name.toLowerCase().replace(/^python[\d.]*$/, 'python');
  if (name === 'npx' || name === 'bunx' || name === 'pnpx') return named('npm', NPM_PACKAGE, afterOptions(args, NPM));
  if (name === 'uvx') return named('pypi', PYPI_PACKAGE, afterOptions(args, PYPI));
  if (name === 'node' || (name === 'bun' && first !== 'x')) return installed(first, rest);
  switch (`${name} ${first.toLowerCase()}`) {
    case 'cmd /c':
      return rest.some((word) => /[&|<>^\n]/.test(word)) ? undefined : programOf(rest);
    case 'npm exec':
    case 'pnpm dlx':
    case 'yarn dlx':
    case 'bun x':
      return named('npm', NPM_PACKAGE, afterOptions(rest, NPM));
    case 'pipx run':
      return named('pypi', PYPI_PACKAGE, afterOptions(rest, PYPI));
    case 'python -m':
      return { source: 'pypi', name: (rest[0] ?? '').replaceAll('_', '-'), args: rest.slice(1) };
    case 'docker run':
    case 'podman run':
      return named('image', IMAGE, afterOptions(rest, CONTAINER));
    default:
      return launcher;
  }
}
