import { getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { inWords } from '../hosts/jsonc.ts';
import { configError, lineAt, type Member, type Path, type Range, type Syntax } from './syntax.ts';

const rangeOf = ({ offset, length }: Node): Range => ({ start: offset, end: offset + length });

function memberAt(root: Node | undefined, path: Path): Member | undefined {
  let key: Node | undefined;
  let value = root;
  for (const name of path) {
    // Of two equal keys, clients use the later.
    const properties = value?.type === 'object' ? value.children : undefined;
    [key, value] = properties?.findLast(({ children }) => children?.[0]?.value === name)?.children ?? [];
  }
  if (!key || !value) return undefined;
  const items = value.type === 'array' ? (value.children ?? []).map(rangeOf) : [];
  return { key: rangeOf(key), start: key.offset, value: rangeOf(value), items, commas: true };
}

/** JSON with comments and trailing commas. */
export const JSON_SYNTAX: Syntax = {
  parse(text, file) {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [fault] = errors;
    if (fault) throw configError(`${file}:${lineAt(text, fault.offset)}`, `is not valid JSON: ${inWords(fault)}.`);
    return { data: root ? getNodeValue(root) : {}, member: (path) => memberAt(root, path) };
  },
  key: (name) => JSON.stringify(name),
  assign: ': ',
  trivia: /(?:\s|\/\/[^\r\n]*|\/\*[\s\S]*?\*\/)*/y,
};
