import type { SQSClientConfig } from '@aws-sdk/client-sqs';
import { regionOf } from '../aws/addresses';
import { dimensionValue, metricLine } from '../aws/emf';
import type { ErrorListener } from '../client/internal';
import { type PoolAddress, readAddress } from '../formats/pool-address';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';

/** A service, as a function from its request to its reply. */
export type Services<S> = { readonly [K in keyof S]: (body: never) => unknown };
export type AnyServices = Record<string, (body: unknown) => unknown>;

export type PoolMetric = 'ExpiredRequests' | 'RefusedRequests' | 'LateReplies' | 'UndeliverableReplies';

export interface PoolOptions {
  /** The `address` of a `WorkerPool`, which is also a stack output. */
  readonly pool: string;
  /** For the SDK clients. @default - the SDK's own, in the pool's region */
  readonly aws?: Pick<SQSClientConfig, 'credentials'> & { readonly endpoint?: string };
  /** @default - a line in CloudWatch's embedded metric format, on standard error */
  readonly onCount?: (metric: PoolMetric, service: string) => void;
  /** @default console.error */
  readonly onError?: ErrorListener;
}

/** What both sides know of a deployed pool. */
export class Pool {
  readonly address: PoolAddress;
  readonly services: readonly string[];
  readonly clientConfig: PoolOptions['aws'] & { readonly region: string | undefined };

  constructor(readonly options: PoolOptions) {
    this.address = readAddress(options.pool);
    this.services = Object.keys(this.address.queues);
    this.clientConfig = { region: regionOf(this.address.topicArn), ...options.aws };
  }

  /** Why a service is unknown, if it is. */
  serviceProblem(service: string): string | undefined {
    if (this.services.includes(service)) return undefined;
    return `Pool ${quote(this.address.name)} has no service ${quote(service)}. ${suggestion(String(service), this.services)}`;
  }

  /** A reply queue is in the account and region of the services' queues. */
  urlOf(queueName: string): string {
    return String(Object.values(this.address.queues)[0]).replace(/[^/]*$/, queueName);
  }

  count(metric: PoolMetric, service: string): void {
    if (this.options.onCount) this.options.onCount(metric, service);
    else {
      const fields = { Pool: dimensionValue(this.address.name), Service: service };
      process.stderr.write(`${metricLine({ [metric]: 1 }, [['Pool'], ['Pool', 'Service']], fields)}\n`);
    }
  }
}
