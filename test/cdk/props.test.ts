import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, CfnParameter, Duration, Stack } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, Signalling, WorkerPool } from '../../lib/cdk';
import { propertiesIn, resourcesIn } from '../support/templates';

const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [{ name: 'r', when: { type: 'a' }, to: 'review' }],
});
const jwt = { issuer: 'https://issuer.test', audience: 'app' };
const newStack = () => new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Test');
const numberToken = (stack) => new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber;
const router = (props) => (stack) => new ContentRouter(stack, 'C', { routes, ...props });
const signalling = (props) => (stack) => new Signalling(stack, 'C', { jwt, ...props });

describe('an option that is undefined keeps its default', () => {
  it('in queueProps', () => {
    const queuesWith = (queueProps) => {
      const stack = newStack();
      router({ fifo: true, encryptionKey: new Key(stack, 'Key'), destinations: { review: { queueProps } } })(stack);
      return ['SQS::Queue', 'SQS::QueuePolicy'].flatMap((type) => resourcesIn(stack, type));
    };
    const names = [
      ...['removalPolicy', 'retentionPeriod', 'deadLetterQueue', 'enforceSSL', 'encryption', 'encryptionMasterKey'],
      ...['fifo', 'deduplicationScope', 'fifoThroughputLimit'],
    ];
    expect(queuesWith(Object.fromEntries(names.map((name) => [name, undefined])))).toEqual(queuesWith({}));
  });

  it("in a metric's options", () => {
    expect(router({})(newStack()).metric('Rescued', { statistic: undefined }).statistic).toBe('Sum');
  });
});

it.each([
  ['routes is not a route table. Give what defineRoutes returns.', router({ routes: routes.definition })],
  ['settleTime must be a Duration, such as Duration.minutes(30), but is 1800.', router({ settleTime: 1800 })],
  ['settleTime must be a Duration', router({ settleTime: 0 })],
  ['alarms.fallbackBacklog must be a Duration', router({ alarms: { fallbackBacklog: 300 } })],
  [
    'alarms.unroutableThreshold is 0. Give a whole number of 1 or more.',
    router({ alarms: { unroutableThreshold: 0 } }),
  ],
  ['functionProps.memorySize is "512".', router({ functionProps: { memorySize: '512' } })],
  ['gracePeriod must be a Duration, such as Duration.seconds(30), but is 30.', signalling({ gracePeriod: 30 })],
  ['maxRoomSize holds a CDK token', (stack) => signalling({ maxRoomSize: numberToken(stack) })(stack)],
  ['signallingName is "café"', signalling({ signallingName: 'café' })],
  ['poolName is "café"', (stack) => new WorkerPool(stack, 'C', { services: ['a'], poolName: 'café' })],
])('names the prop that is wrong: %s', (message, define) => {
  expect(() => define(newStack())).toThrow(`Test/C: ${message}`);
});

it("takes an alarm's threshold from a token", () => {
  const stack = newStack();
  const token = numberToken(stack);
  router({ alarms: { unroutableThreshold: token, fallbackBacklog: Duration.seconds(token) } })(stack);
  expect(propertiesIn(stack, 'CloudWatch::Alarm').filter(({ Threshold }) => Threshold.Ref)).toHaveLength(2);
});

it('gives the default of every optional prop in its doc comment', () => {
  const folder = join(__dirname, '../../lib/cdk');
  const exports = readFileSync(join(folder, 'index.ts'), 'utf8').matchAll(/\{([^}]+)\} from '(.+)'/g);
  const props = [...exports].flatMap(([, names, file]) => {
    const code = readFileSync(join(folder, `${file}.ts`), 'utf8');
    return [...code.matchAll(/^export interface (\w+)[\s\S]+?^\}/gm)]
      .filter(([, name]) => names.includes(name))
      .flatMap(([body]) => [...body.matchAll(/(\/\*\*(?:(?!\*\/)[\s\S])*\*\/)?\s+readonly (\w+)\?:/g)]);
  });
  expect(props.length).toBeGreaterThan(60);
  expect(props.filter(([, comment]) => !comment?.includes('@default')).map(([, , name]) => name)).toEqual([]);
});
