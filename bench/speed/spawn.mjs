// Times the Rule of Two over 1,000 declared tools. Run it after a build: node bench/speed/spawn.mjs
import { checkSpawn, loadPolicy } from '../../dist/exports/index.js';

const TOOLS = 1000;
const ROUNDS = 500;
const TAGS = [['private_data'], ['untrusted_input'], ['external_comm'], []];

function measure(label, server) {
  const rows = Array.from({ length: TOOLS }, (_, at) => ({ name: `tool_${at}`, server, capabilities: TAGS[at % 4] }));
  const policy = loadPolicy({ policy: { tools: rows } });
  const tools = rows.map(({ name }) => (server ? { name, server } : name));
  const times = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    if (checkSpawn(policy, { tools, guarded: false }).decision !== 'refused') throw new Error('wrong decision');
    return performance.now() - start;
  });
  const [first] = times;
  const median = times.sort((one, other) => one - other)[ROUNDS / 2];
  console.log(`${TOOLS} tools ${label}: median ${median.toFixed(3)} ms, first call ${first.toFixed(3)} ms`);
}

measure('by name', undefined);
measure('on a server', 'server');
