import { contract } from './contract.ts';
import { DRIVERS } from './drivers.ts';

for (const driver of DRIVERS) contract(driver);
