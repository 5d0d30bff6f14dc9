// What an error of the SDK means.

export function isQueueMissing(error: unknown): boolean {
  return (error as Error | undefined)?.name === 'QueueDoesNotExist';
}

/** Matches an error's name, or the code of a failed entry. */
export const DENIED = /AuthorizationError|AccessDenied/;

export function isDenial(error: unknown): boolean {
  return DENIED.test(Object(error).name);
}
