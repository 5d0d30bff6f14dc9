import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, it } from 'vitest';
import { regexMatcher } from '../../lib/routes/regex';

const PIECES =
  String.raw`a b ab a b - \. . | | ( (?: ) ) (a|b) (ab|) ^ $ ? * + {0} {2} {0,1} { } ] [ab] [^a] []a] [|(] [\]a] [[:alpha:]]
  \| \( \) \\ \b \d \x61 \x{61} \141 \pL \p{Lu} (?i) (?m) \Qa|\E 😀`.split(/\s+/);
const joined = (parts, maxLength) => fc.array(fc.constantFrom(...parts), { maxLength }).map((each) => each.join(''));

it("answers as re2js's default matcher does, however many patterns share the cache", () => {
  const answers = { true: 0, false: 0 };
  const values = fc.array(joined([...'aaabbA-.|(]1\n😀'], 5), { minLength: 15, maxLength: 15 });
  fc.assert(
    fc.property(joined(PIECES, 6), values, (pattern, texts) => {
      let reference: RE2JS;
      try {
        reference = RE2JS.compile(pattern);
      } catch (error) {
        expect(() => regexMatcher(pattern)).toThrow(error.message);
        return;
      }
      const expected = texts.map((text) => reference.test(text));
      expect(texts.map(regexMatcher(pattern))).toEqual(expected);
      for (const answer of expected) answers[`${answer}`]++;
    }),
    { seed: 1, numRuns: 4000 },
  );
  expect(Math.min(answers.true, answers.false)).toBeGreaterThan(3000);
});
