import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decompressed, HOUR_MILLIS, hourOf, Tally } from '../../lib/formats/counts';

const counted = fc.record({
  type: fc.constantFrom('a', 'b'),
  at: fc.nat(2 * HOUR_MILLIS),
  receivers: fc.shuffledSubarray(['p', 'q', 'r', 's']),
});

it('counts each receiver by hour and type, in whatever order they come and however tallies are merged', () => {
  const property = fc.property(fc.array(fc.array(counted)), (batches) => {
    const sum = new Tally();
    for (const batch of batches) {
      const tally = new Tally();
      for (const each of batch) tally.add(each);
      sum.merge(decompressed(tally.compressed()));
    }
    const expected = new Map();
    for (const { type, at, receivers } of batches.flat()) {
      const rows = expected.get(hourOf(at)) ?? new Map();
      const { count = 0, lastSeen = 0, to = new Map() } = rows.get(type) ?? {};
      for (const name of receivers) to.set(name, (to.get(name) ?? 0) + 1);
      expected.set(hourOf(at), rows.set(type, { count: count + 1, lastSeen: Math.max(lastSeen, at), to }));
    }
    expect([sum.hours, sum.messages]).toEqual([expected, batches.flat().length]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
