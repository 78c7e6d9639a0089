import { conform } from './conform.ts';
import { library, libraryExecuting } from './ways/library.ts';

for (const way of [library, libraryExecuting]) conform(way);
