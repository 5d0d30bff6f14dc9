// The SDK clients that operations use, for AWS or the local runtime.

import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { createClient } from '../../aws/clients';
import { explainFailure } from './failures';

export interface AwsOptions {
  readonly profile?: string;
  readonly region?: string;
  readonly endpoint?: string;
  /** Added to the User-Agent header of each call. */
  readonly userAgent?: string;
  /** Comes after `region`, and before the environment and the profile. */
  readonly defaultRegion?: string | undefined;
  /** Told before the first call that AWS_ENDPOINT_URL sends elsewhere than to AWS. */
  readonly notify?: ((sentence: string) => void) | undefined;
}

/** By this, `dev` tells a redrive from any other sender. */
export const REDRIVE_USER_AGENT = 'sns-router-redrive';

export interface Aws {
  /** Where the calls go, if that is not AWS. */
  readonly endpoint: string | undefined;
  readonly cloudformation: CloudFormationClient;
  readonly ssm: SSMClient;
  readonly sqs: SQSClient;
  sns(region?: string): SNSClient;
  /** For a service that few commands call, and so only they load. `service` is its prefix in IAM. */
  client<Client extends object>(service: string, Service: new (config: object) => Client): Client;
}

/** The calls that IAM knows by another name. */
const IAM_ACTIONS: Readonly<Record<string, string>> = { Invoke: 'InvokeFunction', ListObjectsV2: 'ListBucket' };
const LOOPBACK = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:|\/|$)/;

export function connect(options: AwsOptions): Aws {
  const { env } = process;
  const { profile } = options;
  const endpoint = options.endpoint ?? (env.AWS_ENDPOINT_URL || undefined);
  // The local runtime accepts any credentials, so trying it needs no AWS account.
  const anonymous = LOOPBACK.test(endpoint ?? '') && !profile && !env.AWS_PROFILE;
  const config = {
    profile,
    endpoint: options.endpoint,
    region:
      options.region ??
      options.defaultRegion ??
      (env.AWS_REGION || env.AWS_DEFAULT_REGION || (anonymous ? 'us-east-1' : undefined)),
    credentials: anonymous && !env.AWS_ACCESS_KEY_ID ? { accessKeyId: 'test', secretAccessKey: 'test' } : undefined,
    // A console outlives a sign-in, so new clients must read the credentials file again.
    ignoreCache: true,
    customUserAgent: options.userAgent,
    // For S3. An endpoint has no host name for each bucket, and a user's bucket can be in any region.
    forcePathStyle: endpoint !== undefined,
    followRegionRedirects: true,
    maxAttempts: 5,
    timeoutMillis: 20_000,
  };

  let isDiversion = false;
  /** It goes by the request, as a profile can tell the SDK to ignore the variable. */
  function noteHost(hostname: string): void {
    if (isDiversion || !endpoint || options.endpoint !== undefined || isAwsHost(hostname)) return;
    isDiversion = true;
    options.notify?.(diversionNotice(endpoint, options));
  }

  /** Rewrites each error's message to give the cause and the fix. The error keeps its name. */
  function create<Client extends object>(
    service: string,
    Service: new (config: object) => Client,
    region = config.region,
  ): Client {
    const client = createClient(Service, { ...config, region });
    const { middlewareStack } = client as SQSClient;
    middlewareStack.add(
      (next) => (call) => {
        noteHost((call.request as { hostname: string }).hostname);
        return next(call);
      },
      { step: 'build' },
    );
    middlewareStack.add(
      (next, context) => (call) =>
        next(call).catch((error: Error) => {
          const name = context.commandName?.replace(/(Batch)?Command$/, '');
          const action = `${service}:${IAM_ACTIONS[name ?? ''] ?? name}`;
          const target = endpoint === undefined ? undefined : { url: endpoint, isDiversion };
          throw Object.assign(error, { message: explainFailure(error, action, call.input, target) });
        }),
      { step: 'initialize', priority: 'high' },
    );
    return client;
  }

  return {
    endpoint,
    cloudformation: create('cloudformation', CloudFormationClient),
    ssm: create('ssm', SSMClient),
    sqs: create('sqs', SQSClient),
    sns: (region) => create('sns', SNSClient, region),
    client: create,
  };
}

function isAwsHost(hostname: string): boolean {
  return /\.(amazonaws\.com(\.cn)?|api\.aws)$/.test(hostname);
}

/** The variable that `dev` prints can outlive it in a terminal, so whoever did not name the endpoint is told of it. */
function diversionNotice(url: string, flags: { readonly profile?: string; readonly region?: string }): string {
  const given = (['profile', 'region'] as const).flatMap((name) => (flags[name] ? `--${name}` : []));
  const despite = given.length > 0 ? `, even with ${given.join(' and ')}` : '';
  return `AWS_ENDPOINT_URL is set, so this command calls ${url} and not AWS${despite}. Unset it to work on AWS.`;
}
