import fc from 'fast-check';
import { RE2JS } from 're2js';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { failuresOf } from '../../lib/analysis/explain/near-routes';
import { entriesTest } from '../../lib/filter/match';
import { filterTest } from '../../lib/filter/subscription';
import { tableOf } from '../../lib/routes/define';
import { Haystack } from '../../lib/routes/large/haystack';
import { mayMatchTest } from '../../lib/routes/may-match';
import { messageReader } from '../../lib/routes/read-message';
import { firstMatch } from '../support/reference';
import { testRouter } from '../support/router';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const word = (letters, maxLength) => fc.string({ unit: fc.constantFrom(...letters), maxLength });
const HEADERS = { type: 'string', tags: 'string[]', more: 'string[]', text: 'string' };
const define = (whens, more = {}) =>
  defineRoutes({ headers: HEADERS, routes: whens.map((when, at) => ({ name: `r${at}`, when, to: 'q', ...more })) });

/** The characters that a job has the string methods read, with ten more for each call, and for each look in a collection. */
function workOf(job) {
  let work = 0;
  const [whole, nothing] = [(text) => text.length, () => 0];
  const costs = [
    [String.prototype, 'indexOf', (text, [, from = 0], found) => (found < 0 ? text.length : found) - from],
    [String.prototype, 'includes', whole],
    [String.prototype, 'toLowerCase', whole],
    [String.prototype, 'startsWith', nothing],
    [String.prototype, 'endsWith', nothing],
    [String.prototype, 'charCodeAt', nothing],
    [RegExp.prototype, 'exec', (_, [text]) => text.length],
    [Map.prototype, 'get', nothing],
    [Set.prototype, 'has', nothing],
    [Array.prototype, 'every', nothing],
    [Array.prototype, 'some', nothing],
  ] as const;
  const originals = costs.map(([owner, name, cost]) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const result = Reflect.apply(original, this, args);
      work += 10 + cost(this, args, result);
      return result;
    };
    return original;
  });
  try {
    job();
  } finally {
    for (const [at, [owner, name]] of costs.entries()) owner[name] = originals[at];
  }
  return work;
}

describe('the work of matching a large value does not grow with message times routes', () => {
  const address = (net, at) => `${net}.${at >> 8}.${at & 255}.1`;
  const TAGS = times(4000, (at) => (at % 2 ? `Tag-${at}-v` : address(10, at)));
  const CONDITIONS = {
    literal: (at) => ({ not: [`x${at}`, TAGS.at(-1)], exists: true }),
    prefix: (at) => ({ not: [{ prefix: `x${at}` }, { exists: true }] }),
    suffix: (at) => ({ not: [{ suffix: `x${at}` }, { exists: true }] }),
    wildcard: (at) => ({ wildcard: `*v${at}*` }),
    'wildcard with a common part': (at) => ({ wildcard: `*Tag*-v*x${at}*` }),
    equalsIgnoreCase: (at) => ({ not: [{ equalsIgnoreCase: `x${at}` }, { exists: true }] }),
    cidr: (at) => ({ not: [{ cidr: `${address(11, at)}/32` }, { exists: true }] }),
    regex: (at) => ({ regex: `v${at}\\d+` }),
    'regex in any case': (at) => ({ regex: `(?i)v${at}\\d+` }),
    'several patterns': (at) => ({ prefix: 'Tag', suffix: `x${at}` }),
  };
  /** To read one of these values once takes over 40,000. */
  const LITTLE = 2000;
  const workPerRoute = (jobFor, count = 200) => (workOf(jobFor(count + 100)) - workOf(jobFor(count))) / 100;
  const matching = (whenOf, headers) => (count) => {
    const routes = define(times(count, whenOf));
    routes.match({});
    return () => expect(routes.match(headers)).toMatchObject({ reason: expect.stringMatching(/^no-route/) });
  };

  it.each(Object.entries(CONDITIONS))('for a list of distinct elements: %s', (_, conditionOf) => {
    expect(workPerRoute(matching((at) => ({ tags: conditionOf(at) }), { tags: TAGS }))).toBeLessThan(LITTLE);
  });

  it.each(Object.entries(CONDITIONS).slice(1))('for one string: %s', (_, conditionOf) => {
    const headers = { text: TAGS.join(' ') };
    expect(workPerRoute(matching((at) => ({ text: conditionOf(at) }), headers))).toBeLessThan(LITTLE);
  });

  it('where each element of one list leads to routes on another', () => {
    const whenOf = (at) => ({ tags: TAGS[at >> 2], more: `x${at & 3}` });
    expect(workPerRoute(matching(whenOf, { tags: TAGS, more: TAGS }), 800)).toBeLessThan(LITTLE);
  });

  it('where a malformed message is judged, or a miss explained', () => {
    const text = TAGS.join(' ');
    const tableFor = (count) => tableOf(define(times(count, (at) => ({ text: CONDITIONS.wildcard(at) }))));
    const judging = (count) => {
      const { headers, rules } = tableFor(count);
      const clauses = rules.flatMap((rule) => rule.clauses);
      const reading = messageReader(headers)({ MessageAttributes: { text: { Type: 'String', Value: text } } });
      return () => expect(mayMatchTest(headers, clauses)(reading)).toBe(false);
    };
    const explaining = (count) => {
      const [{ rules }, headers] = [tableFor(count), { text }];
      return () => expect(rules.flatMap((rule) => failuresOf(rule, headers))).toHaveLength(count);
    };
    expect(Math.max(workPerRoute(judging), workPerRoute(explaining))).toBeLessThan(LITTLE);
  });

  describe.each(['MessageAttributes', 'MessageBody'] as const)('in filter policies on %s', (scope) => {
    const NUMBERS = times(4000, (at) => at);
    it.each([
      ['a literal', (at) => `x${at}`, TAGS],
      ['prefix', (at) => ({ prefix: `x${at}` }), TAGS],
      ['suffix in any case', (at) => ({ suffix: { 'equals-ignore-case': `x${at}` } }), TAGS],
      ['wildcard', (at) => ({ wildcard: `*v${at}*` }), TAGS],
      ['equals-ignore-case', (at) => ({ 'equals-ignore-case': `x${at}` }), TAGS],
      ['cidr', (at) => ({ cidr: `${address(11, at)}/24` }), TAGS],
      ['numeric', (at) => ({ numeric: ['>', at, '<', at + 1] }), NUMBERS],
      ['anything-but', (at) => ({ 'anything-but': ['a', `x${at}`] }), times(4000, () => 'a')],
      ['anything-but a prefix', () => ({ 'anything-but': { prefix: 'a' } }), NUMBERS.map((at) => `a${at}`)],
    ])('%s', (_, entryOf, tags) => {
      const filtering = (count) => {
        const tests = times(count, (at) => filterTest({ policy: { tags: [entryOf(at)] }, scope }));
        const read = (list) =>
          messageReader([])({
            Message: JSON.stringify({ tags: list }),
            MessageAttributes: { tags: { Type: 'String.Array', Value: JSON.stringify(list) } },
          });
        for (const test of tests) test(read(['a']));
        const reading = read(tags);
        return () => expect(tests.filter((test) => test(reading) !== 'no')).toEqual([]);
      };
      expect(workPerRoute(filtering)).toBeLessThan(LITTLE);
    });
  });
});

describe('a large value gets the answer that a small one would', () => {
  const LETTERS = ['a', 'b', 'A', '-', '\0'];
  const text = word(LETTERS, 4);
  const regex = fc
    .array(fc.constantFrom('a', 'ab', 'b-', 'A', '.', 'a+', '(a|bb)', '|', '^', '$', '[ab]{2}'), { maxLength: 4 })
    .map((pieces) => pieces.join(''));
  const addresses = fc.constantFrom('10.0.0.1', '10.0.1.0', '11.0.0.0', '::1', '::ffff:10.0.0.1', '2001:db8::');
  const cidr = fc.constantFrom('10.0.0.0/24', '10.0.1.0/32', '0.0.0.0/0', '::/64', '12.0.0.0/8');
  const wildcard = word([...LETTERS, '*', '*'], 7).map((each) => each.replace(/\*+/g, '*'));
  const PATTERNS = { prefix: text, suffix: text, equalsIgnoreCase: text, wildcard, regex, cidr };
  const single = Object.entries(PATTERNS).map(([op, operand]) => operand.map((each) => ({ [op]: each })));
  const pattern = fc.oneof(...single);
  const both = fc.tuple(pattern, pattern).map(([one, other]) => ({ ...one, ...other }));
  const simple = fc.oneof(text, pattern, pattern, both, fc.array(pattern, { minLength: 2, maxLength: 2 }));
  const condition = fc.oneof(
    simple,
    simple,
    simple.map((not) => ({ not })),
  );
  const long = fc.tuple(text, text, text, text).map((parts) => parts.join('z'.repeat(1400)));
  const list = fc
    .tuple(fc.array(fc.oneof(word(LETTERS, 6), word(LETTERS, 6), addresses), { maxLength: 30 }), long)
    .map(([short, one]) => [...short.slice(0, 9), one, ...short.slice(9)]);

  it('in a table', () => {
    const when = fc.oneof(fc.record({ tags: condition }), fc.record({ text: condition }));
    // These use up the index's allowance, and then the scans before the suffixes are sorted.
    const misses = times(140, (at) => ({ wildcard: `*y${at}*` })).flatMap((each) => [{ tags: each }, { text: each }]);
    let matched = 0;
    fc.assert(
      fc.property(fc.array(when, { minLength: 40, maxLength: 40 }), list, long, (whens, tags, text) => {
        const routes = define([...whens.slice(0, 15), ...misses, ...whens.slice(15)], { continue: true });
        const expected = firstMatch(routes.definition, { tags, text });
        expect(routes.match({ tags, text })).toMatchObject(expected);
        matched += expected.routes.length;
      }),
      { seed: 1, numRuns: 60 },
    );
    expect(matched).toBeGreaterThan(600);
    expect(matched).toBeLessThan(1800);
  });

  it('where a regex ignores case', () => {
    const patterns = ['(?i)task', '(?i)^TA', '(?i)ask|é', '(?i)k\\d', '(?i)task-'];
    const whens = [...times(100, (at) => ({ wildcard: `*y${at}*` })), ...patterns.map((regex) => ({ regex }))];
    const routes = define(
      whens.map((text) => ({ text })),
      { continue: true },
    );
    for (const start of ['TASK', 'ta\u017f\u212a1', 'İtAsK-', 'É', 'tas']) {
      const text = start + 'z'.repeat(5000);
      const expected = patterns.flatMap((each, at) => (RE2JS.compile(each).test(text) ? `r${100 + at}` : []));
      expect(routes.match({ text }).routes).toEqual(expected);
    }
  });

  it('in a filter policy', () => {
    const number = fc.integer({ min: -4, max: 4 });
    const bound = fc.tuple(fc.constantFrom('<', '<=', '>', '>=', '='), number);
    const keyed = (keys, operand) =>
      fc.tuple(fc.constantFrom(...keys), operand).map(([key, each]) => ({ [key]: each }));
    const strings = ['prefix', 'suffix', 'wildcard', 'equals-ignore-case'];
    const entry = fc.oneof(
      fc.oneof(text, number, fc.boolean(), keyed(['exists'], fc.boolean())),
      keyed([...strings, 'exactly'], wildcard),
      keyed(['prefix', 'suffix'], keyed(['equals-ignore-case'], text)),
      keyed(['cidr'], cidr),
      keyed(
        ['numeric'],
        fc.array(bound, { minLength: 1, maxLength: 2 }).map((bounds) => bounds.flat()),
      ),
      keyed(['anything-but'], fc.oneof(text, number, keyed(strings, fc.array(word(['a', '*'], 2), { minLength: 1 })))),
    );
    const few = fc.array(fc.oneof(word(['a', 'A'], 2), text, number, addresses), { minLength: 1, maxLength: 4 });
    const answers = { yes: 0, no: 0 };
    fc.assert(
      fc.property(fc.array(entry, { minLength: 10, maxLength: 10 }), few, (entries, values) => {
        const tags = times(1100, (at) => values[at % values.length]);
        const Value = JSON.stringify(tags);
        const reading = messageReader([])({ Message: `{"tags":${Value}}` });
        for (const each of entries) {
          const expected = values.some(entriesTest([each]).holds) ? 'yes' : 'no';
          const policy = { tags: [each] };
          expect(filterTest({ policy, scope: 'MessageBody' })(reading)).toBe(expected);
          expect(filterTest({ policy })({ ...reading, visibility: 'yes', attributes: { tags } })).toBe(expected);
          answers[expected]++;
        }
      }),
      { seed: 1, numRuns: 300 },
    );
    expect(Math.min(answers.yes, answers.no)).toBeGreaterThan(500);
  });

  it('from a text whose suffixes are sorted', () => {
    const letters = ['a', 'b', '\0', '\uffff'];
    const search = fc.tuple(word(letters, 9), fc.nat(4096));
    fc.assert(
      fc.property(word(letters, 30), word(letters, 30), fc.array(search, { minLength: 50 }), (run, end, searches) => {
        const text = `${run}a`.repeat(4096).slice(0, 4096) + end;
        const haystack = new Haystack(text, () => {});
        for (let scans = 0; scans < 200; scans++) haystack.indexOf('y', 0);
        for (const [needle, from] of [...searches, [end, 0] as const, [text, 0] as const])
          expect(haystack.indexOf(needle, from)).toBe(text.indexOf(needle, from));
      }),
      { seed: 1, numRuns: 20 },
    );
  });
});

describe('past the limit of steps', () => {
  const text = 'z'.repeat(250_000);
  // Anchored, so that the engine is quick. Each is still charged for the whole value.
  const regexes = (count, more = {}) =>
    times(count, (at) => ({ name: `r${at}`, when: { text: { regex: `^[a-c]{${at + 1}}` }, ...more }, to: 'q' }));
  const [tap, rest] = [
    { name: 'copy', when: {}, to: 'audit', tap: true },
    { name: 'rest', when: {}, to: 'rest' },
  ];
  const table = (...routes) => ({ headers: { type: 'string', text: 'string' }, routes });

  it('a message is parked, and its taps get their copy', async () => {
    const router = await testRouter(table(tap, ...regexes(210), rest));
    await router.publish({ type: 'a', text });
    const parked = await router.received('unmatched');
    expect(
      parked.map(({ MessageAttributes: all }) => JSON.parse(all['sns-router.unmatched'].StringValue).reason),
    ).toEqual([expect.stringMatching(/^too-many-steps: .*"r199"/)]);
    expect([(await router.received('audit')).length, (await router.received('rest')).length]).toEqual([1, 0]);
  });

  it('does not count routes that are ruled out, repeated or come after the match', () => {
    const same = regexes(210).map((route) => ({ ...route, when: { text: { regex: '^[a-c]' } } }));
    const tested = { ...rest, test: () => true };
    for (const routes of [
      [...regexes(190), rest],
      [...regexes(210, { type: { not: 'a' } }), rest],
      [...same, rest],
      [tested, ...regexes(210)],
    ])
      expect(defineRoutes(table(...routes)).match({ type: 'a', text }).to).toEqual(['rest']);
  });
});
