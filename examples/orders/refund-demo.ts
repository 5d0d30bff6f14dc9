import { setTimeout as sleep } from 'node:timers/promises';
import { Stack } from 'aws-cdk-lib';
import { ContentRouter } from 'sns-router/cdk';
import { runLocally } from '../local';
import { type Refund, refundDesk, refundStep, routes } from './refunds';

const REFUNDS: readonly Refund[] = [
  { order: 1, amount: 40, damaged: true },
  { order: 2, amount: 900 },
];
const EXPECTED = ['inspect $40, pay $20', 'inspect $900, approve $900, pay $900'];
const MAX_POLLS = 600;

class RefundsStack extends Stack {
  readonly router = new ContentRouter(this, 'Refunds', { routes });
}

/** Runs each refund along its slip, and says where it stopped. It throws unless each visited its own stops in order. */
export async function refundsFollowSlips(): Promise<string[]> {
  const { runtime, stack, resolve } = await runLocally((app) => new RefundsStack(app, 'SnsRouterRefunds'));
  const topicArn = resolve(stack.router.topic.topicArn);
  const visits: { stop: string; refund: Refund }[] = [];
  const consumers = ['inspect', 'approve', 'pay'].map((stop) =>
    refundStep(topicArn, resolve(stack.router.queue(stop).queueUrl), (refund) => {
      visits.push({ stop, refund });
      return stop === 'inspect' && refund.damaged ? { ...refund, amount: refund.amount / 2 } : refund;
    }),
  );
  try {
    await Promise.all(REFUNDS.map(refundDesk(topicArn)));
    const paid = (): number => visits.filter(({ stop }) => stop === 'pay').length;
    for (let polls = 0; polls < MAX_POLLS && paid() < REFUNDS.length; polls++) await sleep(50);
  } finally {
    await Promise.all(consumers.map((consumer) => consumer.stop()));
    await runtime.close();
  }

  const paths = REFUNDS.map(({ order }) =>
    visits.flatMap(({ stop, refund }) => (refund.order === order ? `${stop} $${refund.amount}` : [])).join(', '),
  );
  const lines = [
    'Each refund followed its own routing slip:',
    ...paths.map((path, at) => `  refund ${at + 1}: ${path}`),
  ];
  if (paths.some((path, at) => path !== EXPECTED[at])) throw new Error(`A refund went astray: ${paths.join('; ')}.`);
  return lines;
}
