import { conform } from '../conform.ts';
import { hook } from '../ways/hook.ts';
import { proxy } from '../ways/proxy.ts';

for (const way of [proxy, hook]) conform(way);
