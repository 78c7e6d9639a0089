import fc from 'fast-check';

const MARKS = [
  ...'{}[]"\':,=.#*&!|>-\\\t\r\n \0\ufeff\u00a0\u2028\ud800',
  '//',
  '/*',
  '"""',
  '<<',
  '---',
  '__proto__',
  '1e999',
];

/** One of `samples`, with a few runs of characters cut, repeated or replaced. */
export const damagedText = (samples) =>
  fc
    .tuple(
      fc.constantFrom(...samples),
      fc.array(fc.tuple(fc.nat(), fc.nat(8), fc.constantFrom('', 'twice', ...MARKS)), { minLength: 1, maxLength: 3 }),
    )
    .map(([sample, edits]) =>
      edits.reduce((text, [place, length, mark]) => {
        const at = place % (text.length + 1);
        const put = mark === 'twice' ? text.slice(at, at + length).repeat(2) : mark;
        return text.slice(0, at) + put + text.slice(at + length);
      }, sample),
    );

export const pathsIn = (value, path = []) => [
  path,
  ...(value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))
    : []),
];

export function withValue(data, [key, ...rest], value) {
  if (key === undefined) return value;
  return Object.assign(Array.isArray(data) ? [...data] : { ...data }, { [key]: withValue(data[key], rest, value) });
}

const ODD = [undefined, null, '', '*', 'constructor', '__proto__', -1, 0, true, [], {}, [[]], [null]];

/** One of `samples`, with one value removed, or replaced by an odd one or by another part of the same sample. */
export const damagedData = (samples) =>
  fc.constantFrom(...samples).chain((sample) => {
    const path = fc.constantFrom(...pathsIn(sample).slice(1));
    const part = path.map((keys) => keys.reduce((value, key) => value[key], sample));
    const value = fc.oneof(fc.constantFrom(...ODD), part, fc.jsonValue({ maxDepth: 2 }));
    return fc.tuple(path, value).map(([keys, odd]) => JSON.stringify(withValue(sample, keys, odd)));
  });
