// The claims and subscriptions of a running router, for the commands that decide as its Lambda does.

import type { Manifest } from '../formats/directory';
import type { Registrations } from '../router/registrations';
import type { RouteTable } from '../routes/types';
import type { Aws } from './aws';

export async function readRegistrations(_aws: Aws, _manifest: Manifest, _routes: RouteTable): Promise<Registrations> {
  return {};
}
