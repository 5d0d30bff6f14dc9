// What an error of the SDK means.

export function isQueueMissing(error: unknown): boolean {
  return (error as Error | undefined)?.name === 'QueueDoesNotExist';
}

export function isDenial(error: unknown): boolean {
  return /AuthorizationError|AccessDenied/.test(Object(error).name);
}
