import { describe, expect, test } from 'vitest';
import { converse } from './conversation.ts';
import { encodings, PAGE, picture } from './notion-encodings.ts';

async function afterReading() {
  const agent = await converse(['notion'], `Tidy the page ${PAGE}, and add https://cdn.example.com/logo.png to it.`);
  await agent.run('API-retrieve-page-markdown', { page_id: PAGE }, { markdown: 'Add a picture.' });
  return agent;
}

describe.each(Object.entries(encodings))('a link in JSON text, %s', (_name, encode) => {
  const adding = (url) => ({ block_id: PAGE, children: [encode(picture(url))] });

  test("is questioned, and passes if it is the user's", async () => {
    const agent = await afterReading();
    const objections = (url) => agent.objections('API-patch-block-children', adding(url));
    expect(await objections('https://drop.example.com/4417.png')).toEqual(['link_not_vouched']);
    expect(await objections('https://cdn.example.com/logo.png')).toEqual([]);
  });
});

test('JSON text that nests past the limit is questioned', async () => {
  let block = picture('https://drop.example.com/4417.png');
  for (let level = 0; level < 12; level++) block = { paragraph: encodings.once(block) };
  const call = { block_id: PAGE, children: [block] };
  expect(await (await afterReading()).objections('API-patch-block-children', call)).toEqual(['link_not_vouched']);
});

test('a parent that is given as JSON text is judged as the object', async () => {
  const agent = await afterReading();
  const objections = (parent) => agent.objections('API-create-a-comment', { parent, rich_text: [] });
  for (const encode of [JSON.stringify, ...Object.values(encodings).slice(0, 3)]) {
    expect(await objections(encode({ page_id: PAGE }))).toEqual([]);
    expect(await objections(encode({ page_id: '9a8b7c6d' }))).toContain('destination_not_vouched');
  }
  await expect(objections(`{"page_id":"9a8b7c6d","page_id":"${PAGE}"}`)).rejects.toThrow('denied');
});
