import { createHash } from 'node:crypto';
import type { RouteTable } from '../routes/types';

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 12);
}

/** Tells tables apart by all that routes, except the code of their `test` functions. */
export function tableDigest({ definition: { headers, typeHeader, routes } }: RouteTable): string {
  return digest([headers, typeHeader ?? 'type', routes.map((route) => ({ ...route, test: route.test && true }))]);
}
