import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

// Other people's test data lives beside the checkout. Tests that need it are skipped where it is absent.
const folder = join(__dirname, '../../../shared');

export const hasShared = existsSync(folder);

export function readShared(path: string) {
  return JSON.parse(readFileSync(join(folder, path), 'utf8'));
}
