import { describe, expect, it } from 'vitest';
import { defineRoutes, parseRoutes, RouteTableError } from '../../lib';

const headers = { type: 'string', amount: 'number' };
const table = (routes, more = {}) => defineRoutes({ headers, routes, ...more });
const one = (when) => table([{ name: 'only', when, to: 'q' }]);

function errorOf(define) {
  try {
    define();
  } catch (error) {
    expect(error).toBeInstanceOf(RouteTableError);
    return error;
  }
  throw new Error('The table was accepted.');
}

describe('match', () => {
  const routes = table([
    { name: 'audit', when: { type: { prefix: 'a' } }, to: ['audit', 'both'], continue: true },
    { name: 'first', when: { type: 'a1' }, to: ['both', 'one'] },
    { name: 'noise', when: { type: ['a2', 'noise'] }, drop: true },
    { name: 'theirs', when: { type: 'theirs' }, external: true },
  ]);

  it('gives each outcome, and names a destination once', () => {
    expect(routes.match({ type: 'a1' })).toEqual({
      outcome: 'routed',
      routes: ['audit', 'first'],
      to: ['audit', 'both', 'one'],
    });
    expect(routes.match({ type: 'noise' })).toEqual({ outcome: 'dropped', routes: ['noise'], to: [] });
    expect(routes.match({ type: 'theirs' })).toEqual({ outcome: 'external', routes: ['theirs'], to: [] });
    expect(routes.match({})).toEqual({
      outcome: 'unmatched',
      routes: [],
      to: [],
      reason: expect.stringMatching(/^no-route: /),
    });
  });

  it('counts a message as routed once a continuing route has delivered it', () => {
    expect(routes.match({ type: 'a2' })).toMatchObject({ outcome: 'routed', to: ['audit', 'both'] });
    expect(routes.match({ type: 'a3' })).toMatchObject({ outcome: 'routed', routes: ['audit'] });
  });

  it.each(['12', Number.NaN, [1], true])('does not route an amount of %j, even by a catch-all', (amount) => {
    expect(one({}).match({ amount }).reason).toMatch(/^wrong-type: header "amount" is declared "number"/);
  });

  it.each([0, 1, 2, 3, 4, 5])('reads and checks header %i of six', (at) => {
    const name = `h${at}`;
    const declared = Object.fromEntries([0, 1, 2, 3, 4, 5].map((each) => [`h${each}`, each % 2 ? 'number' : 'string']));
    const [right, wrong] = at % 2 ? [1, '1'] : ['1', 1];
    const { match } = table([{ name, when: { [name]: right }, to: 'q' }], { headers: declared, typeHeader: 'h0' });
    expect(match({ [name]: right }).to).toEqual(['q']);
    expect(match({ [name]: wrong }).reason).toMatch(`wrong-type: header "${name}"`);
    expect(match({ [name]: null }).reason).toMatch('no-route');
  });

  it('needs the header to be present for not', () => {
    expect(one({ type: { not: 'a' } }).match({}).outcome).toBe('unmatched');
    expect(one({ type: [{ exists: false }, { not: 'a' }] }).match({ type: null }).outcome).toBe('routed');
  });

  it('finds no inherited property as a header', () => {
    const routes = table([{ name: 'r', when: { constructor: { exists: false } }, to: 'q' }], {
      headers: { ...headers, constructor: 'string' },
    });
    expect(routes.match({}).outcome).toBe('routed');
  });

  it('runs a test only where when holds, on the declared headers', () => {
    const seen = [];
    const routes = table([{ name: 'r', when: { type: 'a' }, test: (given) => seen.push(given) > 1, to: 'q' }]);
    expect([{ type: 'b' }, { type: 'a', other: 1 }, { type: 'a' }].map((each) => routes.match(each).to)).toEqual([
      [],
      [],
      ['q'],
    ]);
    expect(seen).toEqual([{ type: 'a' }, { type: 'a' }]);
  });

  it.each([
    [() => JSON.parse('{'), /threw: .*JSON/],
    [async () => true, /must be synchronous/],
  ])('leaves a message unmatched when its test fails', (test, reason) => {
    const routes = table([
      { name: 'r', when: {}, test, to: 'q' },
      { name: 'rest', when: {}, to: 'q' },
    ]);
    expect(routes.match({})).toMatchObject({ outcome: 'unmatched', reason: expect.stringMatching(reason) });
  });

  it('answers for a value that would stall a backtracking regex', () => {
    expect(one({ type: { regex: '^(a+)+$' } }).match({ type: `${'a'.repeat(5000)}!` }).outcome).toBe('unmatched');
  });
});

describe('a bad table', () => {
  it('gets one error with every problem, each with its route, path and fix', () => {
    const { message, problems } = errorOf(() =>
      table([
        { name: 'a', when: { amonut: 1, type: { gte: 1, prefx: 'x' } }, to: 'no spaces' },
        {
          name: 'a',
          when: [{ type: { regex: '(?=x)' } }, { type: { cidr: '10.0.0.0' }, amount: [] }],
          drop: true,
          to: 'q',
        },
        { name: 'c', when: { amount: '5' }, too: 'q' },
      ]),
    );
    expect(problems.map(({ route, path, message }) => `${route} ${path} ${message}`)).toEqual(
      [
        /^a routes\[0\].when.amonut .*Did you mean "amount"/,
        /^a routes\[0\].when.type.gte .*Declare it "number"/,
        /^a routes\[0\].when.type.prefx .*Did you mean "prefix"/,
        /^a routes\[0\].to .*Use 1 to 80 letters/,
        /^a routes\[1\].name Duplicate name/,
        /^a routes\[1\].when\[0\].type.regex Invalid regex.*RE2/,
        /^a routes\[1\].when\[1\].type.cidr .*10.0.0.0\/8/,
        /^a routes\[1\].when\[1\].amount The list is empty/,
        /^a routes\[1\] It has to and drop/,
        /^c routes\[2\].too .*Did you mean "to"/,
        /^c routes\[2\].when.amount "5" is not a number/,
        /^c routes\[2\] It has no outcome/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(message.split('\n')).toHaveLength(13);
  });

  it.each([
    [{ headers: { ...headers, 'AWS.x': 'string' } }, /reserved/],
    [{ headers: { ...headers, 'a..b': 'string' } }, /dot/],
    [{ headers: { ...headers, n: 'int' } }, /"int" is not a header type/],
    [{ headers: { type: { type: 'string', values: [1] } } }, /1 is not a string/],
    [{ headers: { kind: 'string' } }, /set typeHeader/],
    [{ typeHeader: 'amount' }, /must be a declared string header/],
    [{ examples: [{ headers: { tpye: 'a' }, to: [] }] }, /Did you mean "type"/],
    [{ routes: {} }, /Expected a list of routes/],
    [{ routes: [{ name: 'r', when: {}, to: 'q', tap: 'yes' }] }, /tap takes true or false/],
    [{ routes: [{ name: 'r', when: {}, external: true, tap: true }] }, /Only a route with to can be a tap/],
    [{ routes: [{ name: 'r', when: {}, to: 'q', tap: true, continue: false }] }, /Remove continue, or tap/],
    [{ routes: [{ name: 'r', when: {}, to: 'q', description: 'x'.repeat(1001) }] }, /up to 1000 characters/],
    [{ routes: [null] }, /Expected a route/],
    [{ routes: [{ name: 'r', to: 'q' }] }, /Write \{\} to match everything/],
    [{ routes: [{ name: 'r', when: {}, drop: true, continue: true }] }, /Remove continue/],
    [{ routes: [{ name: 'r', when: { type: /a/ }, to: 'q' }] }, /regex: "a"/],
    [{ routes: [{ name: 'r', when: { type: undefined }, to: 'q' }] }, /exists: false/],
  ])('refuses %j', (change, message) => {
    expect(errorOf(() => table([{ name: 'r', when: {}, to: 'q' }], change)).message).toMatch(message);
  });

  it('takes 10,000 routes and 16 levels, and no more', () => {
    const routes = (length) => Array.from({ length }, (_, at) => ({ name: `r${at}`, when: { amount: at }, to: 'q' }));
    const nested = (depth) => (depth === 0 ? 'a' : { not: nested(depth - 1) });
    expect(table(routes(10_000)).match({ amount: 9_999 }).routes).toEqual(['r9999']);
    expect(errorOf(() => table(routes(10_001))).message).toMatch(/limit is 10000/);
    expect(one({ type: nested(16) }).match({ type: 'a' }).to).toEqual(['q']);
    expect(errorOf(() => one({ type: nested(17) })).message).toMatch(/over 16 deep/);
  });

  it('refuses a condition that holds itself', () => {
    const loop = [];
    loop.push(loop, loop, loop, loop);
    expect(errorOf(() => one({ type: loop })).message).toMatch(/over 16 deep/);
  });

  it('keeps a hostile name from acting on the terminal', () => {
    const { message } = errorOf(() => table([{ name: '\x1b[2J\u009b\n', when: { '\u202e': 1 }, to: 'q' }]));
    expect(message.split('\n')[1]).toMatch(/^[ -~]+$/);
  });
});

describe('parseRoutes', () => {
  const json = JSON.stringify({ headers, routes: [{ name: 'r', when: { type: 'é' }, to: 'q' }] }, null, 2);

  it('reads a table saved on Windows, as bytes or as text', () => {
    const saved = `\ufeff${json.replaceAll('\n', '\r\n')}`;
    for (const given of [saved, Buffer.from(saved)]) expect(parseRoutes(given).match({ type: 'é' }).to).toEqual(['q']);
  });

  it.each(['utf16le', 'latin1'])('names the encoding for a table saved as %s', (encoding) => {
    expect(
      errorOf(() => parseRoutes(Buffer.from(`${encoding === 'latin1' ? '' : '\ufeff'}${json}`, encoding))).message,
    ).toMatch(/UTF-8/);
  });
});
