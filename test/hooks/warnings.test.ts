import { expect, test } from 'vitest';
import { agent, HOSTS } from './agent.ts';

test.each(HOSTS)('%s tells the user at the start that a policy file is not in force', async (host) => {
  const { stdout } = await agent(host, { files: { 'app/tidegate.yaml': 'profile: strict' } }).start();
  expect(JSON.parse(stdout)).toEqual({ systemMessage: expect.stringContaining('tidegate trust tidegate.yaml') });
  expect(await agent(host).start()).toEqual({ code: 0 });
});
