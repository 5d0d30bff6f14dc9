// The claims and subscriptions of a running router, for the commands that decide as its Lambda does.

import type { Manifest } from '../formats/directory';
import type { Registrations } from '../router/registrations';
import { tableOf } from '../routes/define';
import type { RouteTable } from '../routes/types';
import type { Aws } from './aws';
import { readClaimRegistry } from './claims';
import { readSubscribers } from './discovery';

export async function readRegistrations(aws: Aws, manifest: Manifest, routes: RouteTable): Promise<Registrations> {
  return {
    claims: await readClaimRegistry(aws, manifest, routes),
    ...(await readSubscribers(aws, manifest, tableOf(routes))),
  };
}
