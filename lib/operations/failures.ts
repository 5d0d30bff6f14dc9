// What a failed call to AWS means to the person who ran the command: one line, with the cause and the fix.

import { quote } from '../util/text';

const DENIED = /AccessDenied|AuthorizationError/;
const GONE = /QueueDoesNotExist|NonExistentQueue|^NotFound|ParameterNotFound/;
const REJECTED = /ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidSecurity|Signature/;
const UNREACHABLE = /^(ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|EADDRNOTAVAIL|EPIPE|TimeoutError)/;

interface Addressed {
  readonly QueueUrl?: string;
  readonly TopicArn?: string;
  readonly StackName?: string;
  readonly Name?: string;
  readonly Names?: readonly string[];
}

/** Whether the next call to the same queue or topic would fail too. */
export function isLasting(code: string): boolean {
  return [DENIED, GONE, REJECTED].some((kind) => kind.test(code));
}

export function explainFailure(error: Error, action: string, input: object, endpoint: string | undefined): string {
  const { QueueUrl, TopicArn, StackName, Name, Names } = input as Addressed;
  const { name, code = name } = error as NodeJS.ErrnoException;
  const said = error.message.replace(/\s+/g, ' ').replace(/\.? ?$/, '');
  const resource = QueueUrl ?? TopicArn ?? StackName ?? Name ?? Names?.join(', ');
  const call = resource ? `${action} on ${resource}` : action;

  if (/^(Credentials|Token)ProviderError$/.test(name)) {
    return `No AWS credentials were found (${said}). Sign in, or name a profile with --profile.`;
  }
  if (said.startsWith('Region is missing')) return 'No AWS region is set. Give --region, or set AWS_REGION.';
  if (REJECTED.test(name)) return `AWS does not accept your credentials (${said}). Sign in again, or check --profile.`;
  if (/^kms/i.test(name)) {
    return `${call} could not use its key (${said}). Allow your role kms:Decrypt and kms:GenerateDataKey on the key.`;
  }
  if (DENIED.test(name)) return `${call} was denied. Allow it for your role, or use another --profile.`;
  if (StackName && said.endsWith('does not exist')) {
    return `There is no stack ${quote(StackName)} ${endpoint ? `at ${endpoint}` : 'in this account and region'}. Check --stack, --region and --profile.`;
  }
  if (GONE.test(name)) return `${resource} does not exist. If it was deleted by hand, the stack must create it again.`;
  if (UNREACHABLE.test(code)) {
    return endpoint
      ? `Nothing answers at ${endpoint} (${code}). Start sns-router dev, or correct --endpoint or AWS_ENDPOINT_URL.`
      : `AWS cannot be reached (${said}). Check the network and --region.`;
  }
  if (/Throttl/.test(name)) return `${call} is being throttled. Try again later.`;
  return `${call} failed with ${name}: ${said}.`;
}
