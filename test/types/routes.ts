import { defineRoutes, type RouteTable } from '../../lib';

const headers = { type: { type: 'string', values: ['a', 'b'] }, amount: 'number', region: 'string' } as const;

export const typed: RouteTable = defineRoutes({
  headers: { type: { type: 'string', values: ['a', 'b'] }, amount: 'number' },
  routes: [
    {
      name: 'any of',
      when: [{ type: ['a', 'unlisted', { prefix: 'x' }] }, { amount: { not: [1, { gt: 5 }] } }],
      to: 'q',
    },
    { name: 'tested', when: {}, test: ({ amount = 0 }) => amount % 2 === 0, to: ['q', 'r'], continue: true },
    { name: 'copy', when: {}, to: 'audit', tap: true, description: 'Kept for a year' },
    { name: 'theirs', when: {}, external: true, continue: true },
    { name: 'cut', when: {}, split: 'body.lines', set: { type: 'b', amount: { from: 'body.total' }, tags: ['x'] } },
    // @ts-expect-error a split ends the matching
    { name: 'k', when: {}, split: 'body', continue: true },
    // @ts-expect-error a number header set to a string
    { name: 'l', when: {}, split: 'body', set: { amount: 'x' } },
    // @ts-expect-error set without a split
    { name: 'm', when: {}, to: 'q', set: { type: 'a' } },
    // @ts-expect-error a tap always goes on
    { name: 'i', when: {}, to: 'q', tap: true, continue: true },
    // @ts-expect-error a tap needs a destination
    { name: 'j', when: {}, external: true, tap: true },
    // @ts-expect-error a misspelt header
    { name: 'a', when: { amonut: 1 }, to: 'q' },
    // @ts-expect-error a misspelt header beside a good one
    { name: 'b', when: { type: 'a', amonut: 1 }, to: 'q' },
    // @ts-expect-error gte on a string header
    { name: 'c', when: { type: { gte: 1 } }, to: 'q' },
    // @ts-expect-error prefix on a number header
    { name: 'd', when: { amount: { prefix: '1' } }, to: 'q' },
    // @ts-expect-error a string for a number
    { name: 'e', when: { amount: '1' }, to: 'q' },
    // @ts-expect-error two outcomes
    { name: 'f', when: {}, to: 'q', drop: true },
    // @ts-expect-error no outcome
    { name: 'g', when: {} },
    // @ts-expect-error a test on an unknown header
    { name: 'h', when: {}, test: (given) => given.region === 'eu', to: 'q' },
  ],
});

// @ts-expect-error an undeclared type header
defineRoutes({ headers, typeHeader: 'kind', routes: [] });
