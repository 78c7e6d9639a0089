import { expect, onTestFinished, test, vi } from 'vitest';
import { Patience } from '../../src/store/patience.ts';

/** The second at which a wait of five gives up. */
async function givesUpAt(commitsAt) {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const patience = new Patience(5000);
  let second = 0;
  while (await patience.pause(commitsAt(second))) clock.mockReturnValue(++second * 1000);
  return second;
}

test.each([
  ['a lock that is stuck', () => 1, 5],
  ['a queue that moves and then sticks', (second) => Math.min(second, 7), 12],
  ['a queue that never ends', (second) => second, 20],
])('the wait for %s', async (_, commitsAt, expected) => {
  expect(await givesUpAt(commitsAt)).toBe(expected);
});
