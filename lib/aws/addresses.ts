// The parts of ARNs and queue URLs.

/** A queue's URL and its ARN both end in its account and its name. */
export function queueKey(urlOrArn: string): string {
  return urlOrArn.split(/[/:]/).slice(-2).join('/');
}

export function regionOf(arn: string): string | undefined {
  return arn.split(':')[3];
}
