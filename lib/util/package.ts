import { join } from 'node:path';

/** The built package. It is the same path from here and from here in `dist`. */
export const DIST = join(__dirname, '..', '..', 'dist');
