// Where calls go instead of AWS's own endpoints. The variable that `dev` prints can outlive it in a terminal, so
// whoever did not name the endpoint in this command is told of it.

export interface Endpoint {
  readonly url: string;
  /** AWS_ENDPOINT_URL names it, and a call has gone there instead of to AWS. */
  readonly isDiversion: boolean;
}

export function isAwsHost(hostname: string): boolean {
  return /\.(amazonaws\.com(\.cn)?|api\.aws)$/.test(hostname);
}

export function diversionNotice(url: string, flags: { readonly profile?: string; readonly region?: string }): string {
  const given = (['profile', 'region'] as const).flatMap((name) => (flags[name] ? `--${name}` : []));
  const despite = given.length > 0 ? `, even with ${given.join(' and ')}` : '';
  return `AWS_ENDPOINT_URL is set, so this command calls ${url} and not AWS${despite}. Unset it to work on AWS.`;
}
