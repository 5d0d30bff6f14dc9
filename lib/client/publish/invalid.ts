import { PublishError } from '../errors';

export function invalid(message: string, cause?: unknown): never {
  throw new PublishError('invalid', message, cause === undefined ? {} : { cause });
}
