import { conform } from './conform.ts';
import { replay } from './ways/replay.ts';
import { service } from './ways/service.ts';

for (const way of [service, replay]) conform(way);
