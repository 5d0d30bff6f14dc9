import type { RouteTable } from '../../routes/types';
import { backoffMillis } from '../../util/backoff';
import { checkInteger } from '../../util/check-integer';
import { quote } from '../../util/text';
import { sqsClient } from '../clients/sqs';
import type { AbortOptions } from '../deadline';
import { downloader } from '../offload/downloader';
import type { Schemas } from '../schemas';
import { Dispatcher } from './dispatcher';
import { handlingOf } from './handling';
import { processor, timeLimitOf } from './processor';
import { ErrorReporter } from './reporter';
import type { ConsumeByTypeOptions, ConsumeOptions, Consumer, TypeOf } from './types';

/** Starts at once, and keeps the process alive until `stop`. */
export function consume<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
  Type extends TypeOf<Routes> = TypeOf<Routes>,
>(options: ConsumeOptions<Body, Routes, S> | ConsumeByTypeOptions<Body, Routes, S, Type>): Consumer {
  const { queueUrl } = options;
  if (!/^https?:\/\/.+\/\d+\/[\w.-]+$/.test(queueUrl)) {
    throw new TypeError(`queueUrl is ${quote(queueUrl)}. Give the URL of a queue, as the router's stack outputs it.`);
  }
  const handling = handlingOf(options);
  const leaseSeconds = options.leaseSeconds ?? 30;
  const timeLimit = timeLimitOf(options.timeoutSeconds, leaseSeconds);
  const reporter = new ErrorReporter(queueUrl, options.onError);
  const region = /^https:\/\/sqs\.([a-z0-9-]+)\./.exec(queueUrl)?.[1];
  const download = downloader(options.offload, region);
  const dispatcher = new Dispatcher({
    queueUrl,
    leaseSeconds,
    reporter,
    concurrency: options.concurrency ?? 10,
    prefetch: checkInteger('prefetch', options.prefetch ?? 10, 0, 1000),
    sqs: options.sqs ?? sqsClient({ region }),
    process: processor(handling, { reporter, leaseSeconds, download }, () => timeLimit),
    rawMessageDelivery: options.rawMessageDelivery,
    retrySeconds:
      options.retrySeconds ?? ((receiveCount) => backoffMillis(receiveCount, 2_000, 900_000, 3, 0.25) / 1000),
  });
  return { stop: (stopOptions?: AbortOptions) => dispatcher.stop(stopOptions?.signal) };
}
