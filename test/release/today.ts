import { runCommand } from '../support/command';
import { buildAt, PROJECT } from './build';

export const today = buildAt(PROJECT, runCommand);
