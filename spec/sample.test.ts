import { test } from 'vitest';
import { compare, storiesOf } from './compare.ts';
import { startProduct } from './product.ts';
import { TOPIC_NAMES } from './stories.ts';

const product = startProduct();

test.each(TOPIC_NAMES)('the product agrees with the model on the first stories about %s', async (topic) => {
  for (const told of storiesOf(topic, 0, 30)) await compare(product, told);
});
