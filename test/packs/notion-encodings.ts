export const PAGE = '1f2e3d4c';
export const picture = (url) => ({ image: { external: { url } } });

const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const once = (value) =>
  JSON.stringify(value).replace(/"(?:[^"\\]|\\.)*"/g, (literal) => literal.replace(/[:/.]/g, escaped));

/** Ways to write a block as a string that Notion's server turns back into the block. */
export const encodings = {
  once,
  twice: (value) => JSON.stringify(once(value)),
  'three times, among spaces': (value) => `\u00a0${JSON.stringify(` ${JSON.stringify(once(value))}`)}\n`,
  'with its backslashes escaped too': (value) => JSON.stringify(once(value)).replaceAll('\\\\', escaped('\\')),
  'inside other JSON text': ({ image }) => JSON.stringify(JSON.stringify({ image: JSON.stringify(once(image)) })),
};
