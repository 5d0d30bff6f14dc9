// The runtime is one account in one region, so a stack with an `env` of its own is moved there. Only ARNs, URLs and IAM
// conditions change: an account id that a route compares with a header is data, and stays.

import { ACCOUNT, REGION } from '../account';
import { withLocalApiUrls } from '../apigateway/api';

const SERVICES = 'sqs|sns|lambda|dynamodb|ssm|kms|iam|logs|events|cloudwatch|cloudformation|execute-api';
const ARN = new RegExp(`arn:aws[\\w-]*:(${SERVICES}):([\\w*-]*):(\\d{12})(?=:)`, 'g');
const QUEUE_URL = /https:\/\/sqs\.[\w-]+\.(?:localhost|amazonaws\.com)\/(\d{12})\//g;
const API_HOST = /\.execute-api\.[\w-]+\.(?=localhost)/g;
const ACCOUNT_KEY = /^(aws|kms):\w+(Account|Owner)$/i;

export class Relocation {
  private readonly accounts = new Set([ACCOUNT]);

  constructor(private readonly endpoint: string) {}

  /** Takes `aws://ACCOUNT/REGION`. */
  add(environment = ''): void {
    const [account] = /\d{12}/.exec(environment) ?? [];
    if (account) this.accounts.add(account);
  }

  /** For text that a template has put together. */
  localize(text: string): string {
    return withLocalApiUrls(this.moved(text).replace(API_HOST, `.execute-api.${REGION}.`), this.endpoint);
  }

  /** A value as it is written, or with `key`, the finished value of that property. */
  relocate(value: unknown, key?: string): unknown {
    if (typeof value !== 'string') return value;
    if (key === undefined) return this.moved(value);
    if (key === 'kms:ViaService') return value.replace(/\.[\w-]+\./, `.${REGION}.`);
    return ACCOUNT_KEY.test(key) && this.accounts.has(value) ? ACCOUNT : value;
  }

  private moved(text: string): string {
    return text
      .replace(ARN, (arn, service, region, account) =>
        this.accounts.has(account) ? `arn:aws:${service}:${region && REGION}:${ACCOUNT}` : arn,
      )
      .replace(QUEUE_URL, (url, account) => (this.accounts.has(account) ? `${this.endpoint}/${ACCOUNT}/` : url));
  }
}
