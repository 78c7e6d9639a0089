import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { isHarmlessVariable } from '../resolve/shell/variables.ts';
import { isUnder } from '../values/path.ts';
import { type Rules, realPath } from './rules.ts';

/** Variables pass by name from a short list, since a secret can go by any name. */
export const environmentFor = ({ keepEnv }: Rules, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => isHarmlessVariable(name) || keepEnv.includes(name)));

const TOOLCHAINS = `
  .asdf .bun .cabal .cargo .conda .deno .dotnet .gem .ghcup .gradle .hex .ivy2 .jenv .m2 .mix .nix-profile .nuget .nvm
  .opam .pub-cache .pyenv .rbenv .rustup .rvm .sbt .sdkman .stack .virtualenvs .volta anaconda3 miniconda3 miniforge3
  go/bin go/pkg .gitconfig .config/git/config .config/git/ignore .tool-versions .yarn/berry .npm/_npx
  .local/bin .local/lib .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/pnpm
  .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs Library/pnpm Library/Python
  .cache/Cypress .cache/deno .cache/ms-playwright .cache/node .cache/puppeteer .cache/pypoetry Library/Caches/ms-playwright`;

/** What stays readable in the user's home, which is otherwise hidden: toolchains, and whatever is on PATH. */
export function toolchainsIn({ userHome }: Rules, env: NodeJS.ProcessEnv): string[] {
  const onPath = [...(env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  const programs = onPath.flatMap((folder) => (folder.endsWith('/bin') ? [folder, join(folder, '../lib')] : [folder]));
  const usual = TOOLCHAINS.trim()
    .split(/\s+/)
    .map((name) => join(userHome, name));
  const found = [...usual, ...programs].filter(
    (path) => isUnder(path, userHome) && existsSync(path) && !isUnder(userHome, realPath(path)),
  );
  return [...new Set(found)].filter((path) => !found.some((other) => other !== path && isUnder(path, other)));
}
