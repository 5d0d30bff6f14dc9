import type { RouteTable } from '../routes/types';
import { digest } from '../util/digest';

/** Tells tables apart by all that routes, except the code of their `test` functions. */
export function tableDigest({ definition: { headers, typeHeader, routes } }: RouteTable): string {
  return digest([
    headers,
    typeHeader ?? 'type',
    routes.map((route) => ({ ...route, test: route.test && true, description: undefined })),
  ]);
}
