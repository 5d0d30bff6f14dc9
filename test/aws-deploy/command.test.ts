// The logic of `npm run test:aws`, with the local runtime in place of AWS and of the CDK CLI.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { testRuntime } from '../support/runtime';
import { awsTest } from './command';

const CONSENT = ['--account', '000000000000', '--create-resources'];

/** `deploy` stands in for each deploy, and gets its number and the real one. */
async function run(args, { deploy = (_at, real, _local) => real(), waits = {} } = {}) {
  const { runtime, events } = await testRuntime({ maxBatchWindowMs: 0 });
  const [lines, templates, stop] = [[], [], new AbortController()];
  const status = await awsTest(args, {
    endpoint: runtime.endpoint,
    signal: stop.signal,
    log: (line) => lines.push(line),
    waits: { quietSeconds: 0, deliverySeconds: 30, changeSeconds: 30, publishMillis: 0, ...waits },
    async deploy(directory, name) {
      templates.push(readFileSync(join(directory, `${name}.template.json`), 'utf8'));
      await deploy(templates.length, () => runtime.deploy(directory, name), { runtime, stop });
    },
  });
  const left = [runtime.stacks.deployed, runtime.queues, runtime.topics].flatMap((each) => [...each.keys()]);
  return { status, output: lines.join('\n'), templates, left, calls: events('call').map(({ action }) => action) };
}

it.each([[[]], [CONSENT.slice(0, 2)], [['--create-resources']], [['--account', '0', '--create-resources']]])(
  'calls nothing when it is given %j',
  async (args) => {
    expect(await run(args)).toMatchObject({ status: 2, calls: [], output: expect.stringContaining('Usage') });
  },
);

it("refuses another account's credentials", async () => {
  const { status, calls, output } = await run(['--account', '111111111111', '--create-resources']);
  expect({ status, calls }).toEqual({ status: 2, calls: ['GetCallerIdentity'] });
  expect(output).toContain('of account 000000000000, not 111111111111');
});

it('passes through a rule change that SNS applies late, and retains nothing', async () => {
  const { status, output, templates, left } = await run(CONSENT, {
    deploy(_at, real, { runtime }) {
      runtime.faults.policyDelayMs = (queue) => (queue.includes('review') ? 400 : 0);
      return real();
    },
  });
  expect({ status, left }, output).toEqual({ status: 0, left: [] });
  expect(output).toMatch(/Passed at http:\/\/127\.0\.0\.1/);
  expect(templates).toHaveLength(2);
  expect(templates.join()).toContain('AWS::Logs::LogGroup');
  expect(templates.join()).not.toMatch(/Policy": ?"(Retain|Snapshot)/);
});

it('fails where a message is lost or misrouted, and destroys the stack', async () => {
  const { status, output, left } = await run(CONSENT, {
    waits: { deliverySeconds: 0 },
    async deploy(_at, real, { runtime }) {
      await real();
      for (const subscription of [...runtime.topics.values()].flatMap(({ subscriptions }) => [
        ...subscriptions.values(),
      ])) {
        if (subscription.queueName.includes('timeline')) subscription.remove();
        if (subscription.queueName.includes('refunds')) subscription.configure({ FilterPolicy: {} });
      }
    },
  });
  expect({ status, left }).toEqual({ status: 1, left: [] });
  expect(output).toContain('a scan reached no queue, not timeline');
  expect(output).toContain('a ping (dropped) reached refunds, not no queue');
});

it('fails where the rule change has no effect', async () => {
  const deploy = (at, real) => at === 1 && real();
  const { status, output, left } = await run(CONSENT, { deploy, waits: { changeSeconds: 0 } });
  expect({ status, left }).toEqual({ status: 1, left: [] });
  expect(output).toContain('The new rule was not in force');
});

it.each([
  [
    'a deploy stops half-way',
    'stopped before',
    ({ runtime }) => (runtime.faults.stopDeploy = ({ type }) => type.endsWith('Subscription')),
  ],
  ['it is stopped', 'Stopped', ({ stop }) => stop.abort()],
])('destroys the stack when %s', async (_, message, disturb) => {
  const { status, output, left } = await run(CONSENT, {
    deploy(_at, real, local) {
      disturb(local);
      return real();
    },
  });
  expect({ status, left }).toEqual({ status: 2, left: [] });
  expect(output).toContain(message);
});

it('names a stack that it cannot delete', async () => {
  const { status, output, left } = await run(CONSENT, {
    async deploy(_at, real, { runtime }) {
      await real();
      runtime.faults.call = ({ action }) => (action === 'DeleteStack' ? 'throttle' : undefined);
      throw new Error('The deploy failed.');
    },
  });
  expect(status).toBe(2);
  expect(output).toMatch(new RegExp(`The deploy failed.*Delete the stack ${left[0]} yourself`, 's'));
});
