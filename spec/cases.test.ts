import { conform } from './conform.ts';
import { library, libraryExecuting } from './ways/library.ts';
import { replay } from './ways/replay.ts';
import { service } from './ways/service.ts';

for (const way of [library, libraryExecuting, service, replay]) conform(way);
