import { expect, it } from 'vitest';
import { CONSENT, run } from './on-local-runtime';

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
