// Tables that are valid, and would misroute or lose messages with no alarm. Synth and `check` must say the same of them.

import { App, Annotations as CdkAnnotations, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { awsHeaders, defineRoutes, parseRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription, RegisteredRoute } from '../../lib/cdk';
import { loadRoutes } from '../../lib/routes/routes-file';
import { runCommand, tempFile } from '../support/command';

const HEADERS = { type: 'string', env: 'string', 'sns-router.part': 'string' };
const table = (...routes) => ({ headers: HEADERS, routes });
const uploads = (key) => ({ headers: awsHeaders.s3, routes: [{ name: 'photos', when: { key }, to: 'photos' }] });
const PLACED = { name: 'placed', when: { type: 'placed' }, to: 'orders' };
const REST = { name: 'rest', when: {}, to: 'rest' };
const TAP = { name: 'audit', when: {}, to: 'audit', tap: true };
const SLIP = { name: 'steps', slip: ['price', 'ship'] };
const SPLIT = { name: 'cut', when: { type: 'order' }, split: 'body.lines' };
const LINES = { name: 'lines', when: { type: 'line' }, to: 'lines' };
const drop = (when) => ({ name: 'junk', when, drop: true });

function construct(definition) {
  const router = new ContentRouter(new Stack(new App(), 'Test'), 'Router', { routes: defineRoutes(definition) });
  return router.node.metadata
    .filter(({ type }) => type === 'aws:cdk:warning')
    .map(({ data }) => String(data))
    .filter((text) => !text.includes('alarmTopic'));
}
const check = (definition) => runCommand(['check', tempFile('routes.json', definition)]);

it.each([
  ['a slip route that gets no message', table(REST, SLIP), 'Move "steps" above them'],
  ['a tap that gets no message', table(PLACED, { ...TAP, when: PLACED.when }), 'Move "audit" above them'],
  ['a split whose every part matches it again', table(SPLIT, LINES), 'Use set to give them another value'],
  ['an S3 key with a space', uploads({ prefix: 'my photos/' }), 'Write "my+photos/"'],
  ['an excluded S3 key that is not ASCII', uploads({ not: { wildcard: '*é*' } }), 'Write "*%C3%A9*"'],
])('refuses %s at synth and in check, and still opens the table', async (_, definition, fix) => {
  expect(() => construct(definition)).toThrow(fix);
  const { status, stdout } = await check(definition);
  expect([status, stdout.split('Why synth would refuse the table')[1]]).toEqual([1, expect.stringContaining(fix)]);
  expect(parseRoutes(JSON.stringify(definition)).definition).toEqual(definition);
});

it.each([
  ['a route before a slip', table(PLACED, SLIP), 'slipOverlap:steps', 'they miss their stops'],
  ['a route before a tap', table(PLACED, TAP), 'tapOverlap:audit', 'gets no copy of them'],
  ['a drop of everything else', table(PLACED, drop({})), 'blanketDrop:junk', 'whose type is new or misspelt'],
  [
    'such a drop behind routes that take only some of what is unknown',
    table({ ...REST, continue: true }, { ...PLACED, when: { env: { exists: false } } }, drop({})),
    'blanketDrop:junk',
    'new or misspelt',
  ],
  ['a drop of other types', table(drop({ type: { not: 'placed' } }), PLACED), 'blanketDrop:junk', 'new or misspelt'],
  ['a drop of what has no type', table(PLACED, drop({ type: { exists: false } })), 'blanketDrop:junk', 'has no type'],
  ['an audit log that continues', table({ ...REST, continue: true }, PLACED), 'soleMatch:rest', 'use tap: true'],
  [
    'an external route before another',
    table({ name: 'theirs', when: { env: 'eu' }, external: true }, PLACED),
    'externalOverlap:theirs',
    'Give it continue: true',
  ],
  [
    'a split of which some parts match it again',
    table({ ...LINES, when: { type: 'line', env: 'eu' } }, { ...SPLIT, when: {}, set: { type: 'line' } }),
    'split:cut',
    'match it again',
  ],
  ['parts that no route takes', table({ ...SPLIT, set: { type: 'lien' } }, LINES), 'split:cut', 'No route takes'],
  [
    'a part given the values of all',
    table({ ...SPLIT, set: { type: 'line', env: { from: 'body.lines.env' } } }, LINES),
    'split:cut',
    'from: "body.env"',
  ],
  ['an S3 key that encoders differ on', uploads({ prefix: 'a~' }), 'header:photos', 'Write "a%7E"'],
])('warns of %s at synth and in check', async (_, definition, id, text) => {
  const warnings = construct(definition);
  expect(warnings).toEqual([expect.stringContaining(text)]);
  expect(warnings[0]).toContain(`sns-router:${id}`);
  expect(await check(definition)).toMatchObject({ status: 0, stdout: expect.stringContaining(text) });
});

it.each([
  ['a tap and a slip come first', table(TAP, SLIP, PLACED)],
  ['a tap leaves out hops and drops', table(SLIP, drop({ env: 'test' }), TAP, PLACED)],
  ['an earlier route says that it means to stop', table({ ...PLACED, continue: false }, TAP, SLIP)],
  ['a drop names its messages', table(drop([{ type: { prefix: 'debug.' } }, { env: { exists: false } }]), PLACED)],
  [
    'a split tells its parts by their number',
    table({ ...SPLIT, when: { 'sns-router.part': { exists: false } } }, REST),
  ],
  ['other types go to a queue', table({ ...REST, when: { type: { exists: true } } }, drop({ env: 'test' }))],
  ['an S3 key is encoded', uploads({ prefix: 'my+photos/a%40b' })],
  ['an S3 key has both spellings', uploads(['my photos', 'my+photos'])],
])('says nothing where %s', async (_, definition) => {
  expect(construct(definition)).toEqual([]);
  expect(await check(definition)).toMatchObject({ status: 0, stdout: expect.not.stringContaining('Warning') });
});

it('refuses an unencoded S3 key in a claim and in a filtered subscription', () => {
  const stack = new Stack(new App(), 'Test');
  const props = { headers: awsHeaders.s3, when: { key: 'my photo' }, queue: new Queue(stack, 'Q') };
  expect(() => new RegisteredRoute(stack, 'A', { ...props, path: '/claims' })).toThrow('Write "my+photo"');
  expect(() => new FilteredSubscription(stack, 'B', { ...props, topic: new Topic(stack, 'T') })).toThrow('"my+photo"');
});

it('lets a warning be acknowledged by its id', () => {
  const stack = new Stack(new App(), 'Test');
  const router = new ContentRouter(stack, 'Router', { routes: defineRoutes(table(PLACED, drop({}))) });
  const warnings = () => router.node.metadata.filter(({ data }) => String(data).includes('"junk" drops'));
  expect(warnings()).toHaveLength(1);
  CdkAnnotations.of(router).acknowledgeWarning('sns-router:blanketDrop:junk');
  expect(warnings()).toEqual([]);
});

it('names the route that holds a CDK token, and not the example that fails for it', () => {
  const stack = new Stack(new App(), 'Test');
  const examples = [{ headers: { env: 'eu-west-1' }, to: 'orders' }];
  const routes = defineRoutes({ ...table({ ...PLACED, when: { env: stack.region } }), examples });
  expect(() => new ContentRouter(stack, 'Router', { routes })).toThrow('Route "placed" holds a CDK token');
});

describe('a routes file that reads the environment', () => {
  /** Gives the warnings about it. */
  function synthesize(prelude, route, variables = {}) {
    vi.stubEnv('REVIEW_FROM', '100');
    onTestFinished(() => void vi.unstubAllEnvs());
    const routesFile = tempFile(
      'routes.ts',
      `import { defineRoutes } from 'sns-router'; ${prelude};
       export default defineRoutes({ headers: { type: 'string', amount: 'number' },
         routes: [{ name: 'large', when: {}, to: 'review', test: () => true, ${route} }] });`,
    );
    const stack = new Stack(new App(), 'Test');
    const router = new ContentRouter(stack, 'Router', { routes: loadRoutes(routesFile), routesFile });
    for (const [name, value] of Object.entries(variables)) router.function.addEnvironment(name, value);
    const warnings = Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('testEnvironment'));
    expect(process.env.REVIEW_FROM).toBe('100');
    return warnings.map(({ entry }) => entry.data);
  }
  const DIRECT = 'test: ({ amount }) => amount >= Number(process.env.REVIEW_FROM)';
  const CONSTANT = 'const { REVIEW_FROM } = process.env, from = Number(REVIEW_FROM)';

  it('is refused where a test reads a variable that the router Lambda lacks', () => {
    expect(() => synthesize('', DIRECT)).toThrow(
      'The test of route "large" reads the environment variable "REVIEW_FROM"',
    );
  });

  it('is refused where it would not load in the router Lambda', () => {
    expect(() => synthesize(CONSTANT, 'when: { amount: { gte: from } }')).toThrow(
      /could not load .* as it lacks "REVIEW_FROM"[\s\S]*NaN is not a number/,
    );
  });

  it('is warned of where a test may depend on such a variable', () => {
    expect(synthesize(CONSTANT, 'test: ({ amount }) => amount >= from')).toEqual([
      expect.stringContaining('"REVIEW_FROM", which the router Lambda lacks'),
    ]);
  });

  it('passes where the router Lambda has the variables', () => {
    const route = `when: { amount: { gte: from } }, ${DIRECT} && process.env.AWS_REGION`;
    expect(synthesize(CONSTANT, route, { REVIEW_FROM: '100' })).toEqual([]);
  });
});
