import { deployedHandler } from '../lib/router/deployed';
import type { RouterHandler } from '../lib/router/handler';

export const handler: RouterHandler = deployedHandler(__dirname);
