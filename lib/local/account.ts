export const ACCOUNT = '000000000000';
export const REGION = 'us-east-1';

export function arnOf(service: string, resource: string): string {
  return `arn:aws:${service}:${service === 'iam' ? '' : REGION}:${ACCOUNT}:${resource}`;
}

/** An error response, with the code that AWS gives it. */
export class AwsError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

/** Runs `action`, and returns the `AwsError` that it throws, if any. */
export function awsErrorOf(action: () => unknown): AwsError | undefined {
  try {
    return void action();
  } catch (error) {
    if (error instanceof AwsError) return error;
    throw error;
  }
}

export function unsupported(what: string): AwsError {
  return new AwsError('UnsupportedOperation', `The local runtime does not support ${what}.`);
}

export function isUnsupported(error: unknown): boolean {
  return error instanceof AwsError && error.code === 'UnsupportedOperation';
}

/** Templates and the query protocol give booleans as text too. */
export function isTrue(value: unknown): boolean {
  return String(value).toLowerCase() === 'true';
}

export function integerIn(name: string, value: unknown, min: number, max: number, code: string): number {
  const number = Number(value);
  if (Number.isInteger(number) && number >= min && number <= max) return number;
  throw new AwsError(code, `Value ${value} for ${name} is invalid. It must be an integer from ${min} to ${max}.`);
}

/** JSON that may arrive as text or already parsed. */
export function parseJsonInput<T>(name: string, value: unknown, code: string): T {
  try {
    return typeof value === 'string' ? JSON.parse(value) : (value as T);
  } catch {
    throw new AwsError(code, `${name} is not valid JSON.`);
  }
}

/** One page of a list. The token is the last key, so removals between pages skip nothing. */
export function page<T>(items: Iterable<T>, keyOf: (item: T) => string, size: number, token = '') {
  const after = Buffer.from(token, 'base64url').toString();
  const rest = [...items].filter((item) => keyOf(item) > after).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const last = rest.length > size ? rest[size - 1] : undefined;
  return { items: rest.slice(0, size), next: last && Buffer.from(keyOf(last)).toString('base64url') };
}
