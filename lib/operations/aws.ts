// The clients of the commands that talk to AWS or to the local runtime.

import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { type Command, InvalidArgumentError } from 'commander';
import { createClient } from '../aws/clients';
import { explainFailure } from './failures';

export interface AwsOptions {
  readonly profile?: string;
  readonly region?: string;
  readonly endpoint?: string;
  readonly json?: boolean;
}

export interface Aws {
  /** Where the calls go, if that is not AWS. */
  readonly endpoint: string | undefined;
  readonly cloudformation: CloudFormationClient;
  readonly ssm: SSMClient;
  readonly sqs: SQSClient;
  sns(region?: string): SNSClient;
}

const LOOPBACK = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])(:|\/|$)/;

export function withAwsOptions(command: Command): Command {
  return command
    .option('--profile <name>', 'an AWS profile, in place of AWS_PROFILE')
    .option('--region <name>', "in place of AWS_REGION or the profile's")
    .option('--endpoint <url>', 'of the local runtime, in place of AWS_ENDPOINT_URL', url)
    .option('--json', 'print the result as one line of JSON');
}

export function connect(options: AwsOptions): Aws {
  const { env } = process;
  const { profile } = options;
  const endpoint = options.endpoint ?? (env.AWS_ENDPOINT_URL || undefined);
  // The local runtime takes anyone, so nobody need set up an account to try it.
  const anonymous = LOOPBACK.test(endpoint ?? '') && !profile && !env.AWS_PROFILE;
  const config = {
    profile,
    endpoint: options.endpoint,
    region: options.region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || (anonymous ? 'us-east-1' : undefined)),
    credentials: anonymous && !env.AWS_ACCESS_KEY_ID ? { accessKeyId: 'test', secretAccessKey: 'test' } : undefined,
    maxAttempts: 5,
    timeoutMillis: 20_000,
  };

  /** Every failure of the client comes with its cause and its fix, under its own name. */
  function explaining<Client extends object>(service: string, client: Client): Client {
    (client as SQSClient).middlewareStack.add(
      (next, context) => (call) =>
        next(call).catch((error: Error) => {
          const action = `${service}:${context.commandName?.replace(/(Batch)?Command$/, '')}`;
          throw Object.assign(error, { message: explainFailure(error, action, call.input, endpoint) });
        }),
      { step: 'initialize', priority: 'high' },
    );
    return client;
  }

  return {
    endpoint,
    cloudformation: explaining('cloudformation', createClient(CloudFormationClient, config)),
    ssm: explaining('ssm', createClient(SSMClient, config)),
    sqs: explaining('sqs', createClient(SQSClient, { ...config })),
    sns: (region = config.region) => explaining('sns', createClient(SNSClient, { ...config, region })),
  };
}

function url(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError('Give a URL such as http://127.0.0.1:4588.');
}
