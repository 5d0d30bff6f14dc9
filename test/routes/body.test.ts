import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pathFinder } from '../../lib/routes/body';

const key = fc.constantFrom('a', 'a', 'b', 'a.a', 'length', 'constructor', '__proto__');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('"text"', '0', 'false', 'null'),
    fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items}]`),
    fc
      .array(fc.tuple(key, tie('value')), { minLength: 1, maxLength: 3 })
      .map((members) => `{${members.map(([name, text]) => `"${name}":${text}`)}}`),
  ),
}));

it('finds the same at a path whether or not arrays of one element wrap the way there', () => {
  const property = fc.property(fc.array(key, { minLength: 1, maxLength: 2 }), value, (keys, text) => {
    const find = pathFinder(['top', ...keys.flatMap((each) => each.split('.'))]);
    expect(find(JSON.parse(`{"top":${text}}`))).toEqual(find(JSON.parse(`{"top":[[${text}]]}`)));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

it('finds a value under a key with dots beside the nested one', () => {
  expect(pathFinder(['a', 'b'])({ a: { b: 1 }, 'a.b': 2 }).values.toSorted()).toEqual([1, 2]);
});
