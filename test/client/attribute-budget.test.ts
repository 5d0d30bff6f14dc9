import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { entryMaker } from '../../lib/client/publish/entry';
import { startSlip } from '../../lib/client/publish/slip';
import { RESERVED_ATTRIBUTES, TRACE_ATTRIBUTE } from '../../lib/formats/attribute-budget';

const section = readFileSync('docs/limits.md', 'utf8').split('## The ten attributes')[1].split('\n## ')[0];

it('documents every reserved attribute once, and no other but trace context', () => {
  const cells = [...section.matchAll(/^\| (`[^|]+)\|/gm)].map(([, cell]) => cell).join();
  const names = [...cells.matchAll(/`([^`]+)`/g)].map(([, name]) => name);
  expect(names.filter((name) => !TRACE_ATTRIBUTE.test(name)).sort()).toEqual(Object.values(RESERVED_ATTRIBUTES).sort());
});

it('leaves a producer as many attributes as the docs say', () => {
  const offload = () => ({ pointer: '[]', bytes: 2000, async run() {} });
  const entryOf = entryMaker({ headers: [], fifo: false, maxBytes: 1024, offload });
  const slip = startSlip(['a', 'b'], undefined);
  const [, ...counts] = /leaves you (\d) attributes, (\d) with a slip, and (\d) with a slip and a body/.exec(section);
  for (const [at, draft] of [{}, { slip }, { slip, body: 'x'.repeat(2000) }].entries()) {
    const withOwn = (count) => entryOf({ headers: { ...Array(count).fill('v') }, body: {}, ...draft });
    expect(Object.keys(withOwn(Number(counts[at])).request.MessageAttributes)).toHaveLength(10);
    expect(() => withOwn(Number(counts[at]) + 1)).toThrow(/Move (some|one) to the body/);
  }
});
