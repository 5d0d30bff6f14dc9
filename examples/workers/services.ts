/** Shared by requesters and workers. */
export interface Services {
  quote(order: { client: number; number: number; grams: number }): { client: number; number: number; cents: number };
  ping(): 'pong';
}

export const SERVICES: readonly (keyof Services)[] = ['quote', 'ping'];

export function priceOf(grams: number): number {
  return 250 + Math.ceil(grams / 100) * 15;
}
