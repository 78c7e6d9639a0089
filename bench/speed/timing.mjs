export const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];

export function check(holds, what) {
  if (!holds) throw new Error(`wrong result: ${what}`);
}

/** Times `count` runs of `step(index)`, and gives microseconds for one. */
export async function timeEach(step, count, from = 0) {
  const started = performance.now();
  for (let index = from; index < from + count; index++) {
    const result = step(index);
    if (result instanceof Promise) await result;
  }
  return ((performance.now() - started) * 1000) / count;
}

/**
 * The median microseconds of each step. They take turns in short slices, so that whatever else the machine does
 * falls on all of them alike. The first third of the time is a warm-up.
 */
export async function race(steps, seconds, sliceMs = 4) {
  const lanes = Object.entries(steps).map(([name, step]) => ({ name, step, count: 1, done: 0, samples: [] }));
  const started = performance.now();
  for (
    let elapsed = 0;
    elapsed < seconds * 1000 || lanes[0].samples.length < 5;
    elapsed = performance.now() - started
  ) {
    for (const lane of lanes) {
      const each = await timeEach(lane.step, lane.count, lane.done);
      lane.done += lane.count;
      lane.count = Math.max(1, Math.min(lane.count * 4, Math.round((sliceMs * 1000) / each)));
      if (elapsed > (seconds * 1000) / 3) lane.samples.push(each);
    }
  }
  return Object.fromEntries(lanes.map(({ name, samples }) => [name, median(samples)]));
}
