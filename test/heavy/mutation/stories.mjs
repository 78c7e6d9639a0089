// The stories of spec/model.slow.test.ts, each a test of its own, so that a mutant meets only those that reach it.
import { COUNTS, compare, storiesOf } from '../../../spec/compare.ts';
import { startProduct } from '../../../spec/product.ts';
import { test } from './collect.mjs';

const product = startProduct();

/** Stories share gates, in which an earlier mutant may have left its traces. Only a failure on new ones counts. */
async function compareAfresh(told) {
  product.forget();
  await compare(product, told).finally(product.forget);
}

for (const [topic, count] of Object.entries(COUNTS)) {
  for (const told of storiesOf(topic, 0, count))
    test(topic, () => compare(product, told).catch(() => compareAfresh(told)));
}
