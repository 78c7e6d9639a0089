// Makes a fresh clone runnable: installs the locked dependencies if they are missing or stale, then bundles.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

// .ci/run builds once, and its suites then share dist/.
if (process.env.CI_BUILT) process.exit(0);

const packagesOf = (lockfile) => JSON.parse(readFileSync(lockfile, 'utf8')).packages;

function installed() {
  if (!existsSync('node_modules/.package-lock.json')) return false;
  const present = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json')).every(
    ([path, { version, optional, devOptional }]) =>
      !path || optional || devOptional || present[path]?.version === version,
  );
}

// `npm ci` ends with the `prepare` script, which builds.
const args = installed() ? ['run', '--silent', 'bundle'] : ['ci', '--include=dev'];
const { status } = spawnSync('npm', args, { stdio: ['ignore', 2, 2], shell: process.platform === 'win32' });
process.exit(status ?? 1);
