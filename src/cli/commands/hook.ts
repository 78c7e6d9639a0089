import { readInput } from '../../adapters/hooks/stdio.ts';
import { hookCommand } from '../hook/command.ts';

export default hookCommand(readInput);
