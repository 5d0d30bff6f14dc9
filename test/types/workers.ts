import { createRequester, createWorker } from '../../lib/workers';

interface Services {
  add(numbers: [number, number]): number;
  greet(name: string): Promise<string>;
}

const { request } = createRequester<Services>({ pool: '' });
export const sum: Promise<number> = request('add', [1, 2]);
// @ts-expect-error an unknown service
void request('ad', [1, 2]);
// @ts-expect-error another service's body
void request('add', 'text');

const { serve } = createWorker<Services>({ pool: '' });
serve('add', async ([a, b]) => a + b);
serve('greet', (name) => name.toUpperCase());
// @ts-expect-error another service's reply
serve('add', () => 'text');
