import { type Authorizer, authorizer } from '../lib/signalling/server/authorizer';
import { SETTINGS_VARIABLE } from '../lib/signalling/settings';

export const handler: Authorizer = authorizer(JSON.parse(process.env[SETTINGS_VARIABLE] ?? ''));
