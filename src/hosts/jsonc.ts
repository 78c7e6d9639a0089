import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { codedError } from '../base/errors.ts';
import { isObject, type Json, type JsonObject } from '../base/json.ts';

export function inWords({ error }: ParseError): string {
  const name = printParseErrorCode(error);
  return name.replace(/\B[A-Z]/g, ' $&').toLowerCase();
}

/** Settings as people keep them, with comments and trailing commas. */
export function parseJsonc(text: string): JsonObject {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [first] = errors;
  if (!first && isObject(data)) return data;
  const line = text.slice(0, first?.offset ?? 0).split('\n').length;
  throw codedError('invalid_config', `line ${line}: ${first ? inWords(first) : 'object expected'}`);
}

/** Sets one value, or removes it, in the file's own indentation and line ends. */
export function editJsonc(text: string, path: JSONPath, value: Json | undefined): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent[0] === ' ' ? indent.length : 4, eol };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}
