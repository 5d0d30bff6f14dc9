// What a failed call to AWS means to the person who ran the command: one line, with the cause and the fix.

import { DENIED } from '../../aws/errors';
import { quote } from '../../util/text';

const NOT_FOUND = /QueueDoesNotExist|NonExistentQueue|^NotFound|ParameterNotFound/;
const BAD_CREDENTIALS = /ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidSecurity|Signature/;
const UNREACHABLE = /^(ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|EADDRNOTAVAIL|EPIPE|TimeoutError)/;

type CallInput = Partial<
  Record<'Bucket' | 'QueueUrl' | 'TopicArn' | 'StackName' | 'FunctionName' | 'Name' | 'Path', string> & {
    Names: string[];
  }
>;

/** Where calls go instead of AWS's own endpoints. */
interface Endpoint {
  readonly url: string;
  /** AWS_ENDPOINT_URL names it, and a call has gone there instead of to AWS. */
  readonly isDiversion: boolean;
}

/** Whether the next call to the same queue or topic would fail too. */
export function isFatal(code: string): boolean {
  return [DENIED, NOT_FOUND, BAD_CREDENTIALS].some((kind) => kind.test(code));
}

export function isMissing(code: string): boolean {
  return NOT_FOUND.test(code);
}

export function explainFailure(error: Error, action: string, input: object, endpoint: Endpoint | undefined): string {
  const { Bucket, QueueUrl, TopicArn, StackName, FunctionName, Name, Path, Names } = input as CallInput;
  const { name, code = name } = error as NodeJS.ErrnoException;
  const detail = error.message.replace(/\s+/g, ' ').replace(/\.? ?$/, '');
  const resource = Bucket ?? QueueUrl ?? TopicArn ?? StackName ?? FunctionName ?? Name ?? Path ?? Names?.join(', ');
  const call = resource ? `${action} on ${resource}` : action;

  if (/^(Credentials|Token)ProviderError$/.test(name)) {
    return `No AWS credentials were found (${detail}). Sign in, or name a profile with --profile.`;
  }
  if (detail.startsWith('Region is missing')) return 'No AWS region is set. Give --region, or set AWS_REGION.';
  if (BAD_CREDENTIALS.test(name))
    return `AWS rejected your credentials (${detail}). Sign in again, or check --profile.`;
  if (/^kms/i.test(name)) {
    return `${call} could not use its key (${detail}). Allow your role kms:Decrypt and kms:GenerateDataKey on the key.`;
  }
  if (DENIED.test(name)) return `${call} was denied. Allow it for your role, or use another --profile.`;
  if (StackName && detail.endsWith('does not exist')) {
    const missing = `There is no stack ${quote(StackName)}`;
    if (endpoint?.isDiversion)
      return `${missing} at ${endpoint.url}, which is not AWS. Unset AWS_ENDPOINT_URL to look on AWS, or check --stack.`;
    return `${missing} ${endpoint ? `at ${endpoint.url}` : 'in this account and region'}. Check --stack, --region and --profile.`;
  }
  if (NOT_FOUND.test(name)) return `${resource} does not exist. If it was deleted by hand, the stack must recreate it.`;
  if (UNREACHABLE.test(code)) {
    if (!endpoint) return `AWS cannot be reached (${detail}). Check the network and --region.`;
    return endpoint.isDiversion
      ? `Cannot connect to ${endpoint.url} (${code}), which is not AWS. Unset AWS_ENDPOINT_URL to work on AWS, or start sns-router dev.`
      : `Cannot connect to ${endpoint.url} (${code}). Start sns-router dev, or correct --endpoint or AWS_ENDPOINT_URL.`;
  }
  if (/Throttl/.test(name)) return `${call} is being throttled. Try again later.`;
  return `${call} failed with ${name}: ${detail}.`;
}
