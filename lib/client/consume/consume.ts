import { checkInteger } from '../../util/check-integer';
import { quote } from '../../util/text';
import { sqsFor } from '../clients';
import { checkHandler, processor } from './processor';
import { Pump } from './pump';
import { Reporter } from './reporter';
import type { ConsumeOptions, Consumer } from './types';

/** Starts at once, and keeps the process alive until `stop`. */
export function consume<Body = string>(options: ConsumeOptions<Body>): Consumer {
  const { queueUrl } = options;
  if (!/^https?:\/\/.+\/\d+\/[\w.-]+$/.test(queueUrl)) {
    throw new TypeError(`queueUrl is ${quote(queueUrl)}. Give the URL of a queue, as the router's stack outputs it.`);
  }
  checkHandler(options.handler);
  const leaseSeconds = checkInteger('leaseSeconds', options.leaseSeconds ?? 30, 2, 3600);
  const reporter = new Reporter(queueUrl, options.onError);
  const pump = new Pump({
    queueUrl,
    leaseSeconds,
    reporter,
    concurrency: checkInteger('concurrency', options.concurrency ?? 10, 1, 10_000),
    prefetch: checkInteger('prefetch', options.prefetch ?? 10, 0, 1000),
    sqs: options.sqs ?? sqsFor(queueUrl),
    process: processor(options, { reporter, leaseSeconds }),
    retrySeconds: options.retrySeconds ?? tripling,
  });
  return { stop: () => pump.stop() };
}

function tripling(receiveCount: number): number {
  return Math.min(900, 2 * 3 ** (receiveCount - 1)) * (0.75 + Math.random() / 4);
}
