import { compareHalf } from './halves.ts';

compareHalf(2);
