import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient, type SQSClientConfig } from '@aws-sdk/client-sqs';
import { createClient } from '../aws/clients';
import { dimensionValue, metricLine } from '../aws/emf';
import type { ErrorListener } from '../client/consume/reporter';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { type PoolAddress, type PoolMetric, readAddress } from './address';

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
  private readonly config: PoolOptions['aws'] & { readonly region: string | undefined };

  constructor(readonly options: PoolOptions) {
    this.address = readAddress(options.pool);
    this.services = Object.keys(this.address.queues);
    this.config = { region: this.address.topicArn.split(':')[3], ...options.aws };
  }

  sqs(): SQSClient {
    return createClient(SQSClient, { ...this.config, timeoutMillis: 30_000 });
  }

  sns(): SNSClient {
    return createClient(SNSClient, { ...this.config, maxAttempts: 1, timeoutMillis: 15_000 });
  }

  dynamodb(): DynamoDBClient {
    return createClient(DynamoDBClient, { ...this.config, maxAttempts: 5, timeoutMillis: 5_000 });
  }

  /** Why a service is unknown, if it is. */
  unknown(service: string): string | undefined {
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
