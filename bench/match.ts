import { LogicEngine } from 'json-logic-engine';
import { RE2JS } from 're2js';
import sift from 'sift';
import { defineRoutes, type When } from 'sns-router';
import { type Result, rates, seeded, times } from './measure';

const headers = { type: 'string', region: 'string', tenant: 'string', amount: 'number' } as const;
const REGIONS = ['eu-west-1', 'us-east-1', 'ap-south-1', 'sa-east-1', 'ca-central-1'];
const EVENTS = 1000;

type Event = { readonly type: string; readonly region: string; readonly amount: number };
type Router = (event: Event) => string | undefined;

const typeOf = (rule: number): string => `orders.kind-${Math.floor(rule / REGIONS.length)}.placed`;
const regionOf = (rule: number): string => REGIONS[rule % REGIONS.length] as string;
const exact = (rule: number) => ({ type: typeOf(rule), region: regionOf(rule) });
const ranged = (rule: number) => ({
  type: { prefix: typeOf(rule).replace('placed', '') },
  amount: { gte: (rule % REGIONS.length) * 100, lt: (rule % REGIONS.length) * 100 + 100 },
});

const patternOf = (rule: number): string => `kind-${Math.floor(rule / REGIONS.length)}\\.[a-z]+$`;
const matched = (rule: number) => ({ type: { regex: patternOf(rule) }, region: regionOf(rule) });

function ours(rules: number, when: (rule: number) => When<typeof headers>): Router {
  const routes = defineRoutes({
    headers,
    routes: times(rules, (at) => ({ name: `r${at}`, when: when(at), to: `q${at}` })),
  });
  return (event) => routes.match(event).to[0];
}

function firstOf(tests: readonly ((event: Event) => unknown)[]): Router {
  const names = times(tests.length, (at) => `q${at}`);
  return (event) => names[tests.findIndex((test) => test(event))];
}

/** Parses and routes events that hit every rule alike, and fails on a wrong answer. */
function job(rules: number, route: Router, checked = true): () => void {
  const random = seeded(7);
  const events = times(EVENTS, () => {
    const rule = random(rules);
    const amount = (rule % REGIONS.length) * 100 + random(100);
    return { text: JSON.stringify({ ...exact(rule), tenant: `t-${random(500)}`, amount }), expected: `q${rule}` };
  });
  if (checked && events.some(({ text, expected }) => route(JSON.parse(text)) !== expected))
    throw new Error('A router is wrong.');
  return () => {
    for (const { text } of events)
      if (route(JSON.parse(text)) === undefined) throw new Error('An event was not routed.');
  };
}

/** A list of distinct elements, of 240 KB, that meets none of the routes. */
function longList(rules: number): () => void {
  const routes = defineRoutes({
    headers: { type: 'string', tags: { type: 'string[]', from: 'body.tags' } },
    routes: times(rules, (at) => ({ name: `r${at}`, when: { tags: { wildcard: `*v${at}*` } }, to: 'q' })),
  });
  const body = JSON.stringify({ tags: times(24_000, (at) => `v-${10_000 + at}`) });
  return () => {
    if (!routes.matchMessage({ body }).reason?.startsWith('no-route')) throw new Error('A router is wrong.');
  };
}

export async function matchBenchmark(): Promise<Result[]> {
  const byType = new Map(times(1000, (at) => [typeOf(at), `q${at}`]));
  const engine = new LogicEngine();
  const logic = (at: number): ((event: Event) => unknown) =>
    engine.build({ and: Object.entries(exact(at)).map(([name, value]) => ({ '===': [{ var: name }, value] })) }) as (
      event: Event,
    ) => unknown;

  const unbounded = (at: number): ((event: Event) => boolean) => {
    const [compiled, region] = [RE2JS.compile(patternOf(at)), regionOf(at)];
    return (event) => event.region === region && compiled.test(event.type);
  };

  const rate = await rates({
    lookup: job(1000, (event) => byType.get(event.type), false),
    exact1000: job(1000, ours(1000, exact)),
    exact10: job(10, ours(10, exact)),
    ranged1000: job(1000, ours(1000, ranged)),
    ranged10: job(10, ours(10, ranged)),
    regex: job(250, ours(250, matched)),
    unbounded: job(250, firstOf(times(250, unbounded))),
    logic: job(1000, firstOf(times(1000, logic))),
    sift: job(1000, firstOf(times(1000, (at) => sift(exact(at))))),
    list1000: longList(1000),
    list10000: longList(10_000),
  });
  return [
    { what: 'parse + match, 1,000 rules', value: (rate.exact1000 * EVENTS) / 1e6, unit: 'million/s' },
    { what: '  beside parse + one Map lookup', value: rate.exact1000 / rate.lookup, unit: 'x', atLeast: 0.85 },
    { what: '  beside json-logic-engine, compiled', value: rate.exact1000 / rate.logic, unit: 'x' },
    { what: '  beside sift', value: rate.exact1000 / rate.sift, unit: 'x', atLeast: 50 },
    { what: '  beside 10 rules', value: rate.exact1000 / rate.exact10, unit: 'x', atLeast: 0.5 },
    {
      what: '1,000 prefix and range rules, beside 10 such',
      value: rate.ranged1000 / rate.ranged10,
      unit: 'x',
      atLeast: 0.5,
    },
    { what: '  beside 10 exact rules', value: rate.ranged1000 / rate.exact10, unit: 'x', atLeast: 0.5 },
    {
      what: '250 regex rules, beside re2js with no shared limit',
      value: rate.regex / rate.unbounded,
      unit: 'x',
      atLeast: 0.8,
    },
    { what: 'a list of 240 KB, 10,000 wildcard rules', value: 1000 / rate.list10000, unit: 'ms' },
    { what: '  beside 1,000 such', value: rate.list1000 / rate.list10000, unit: 'x time', atMost: 3 },
  ];
}
