export interface ClientOptions {
  /** For one attempt. The SDK's own default is to wait for ever on a connection that hangs. */
  readonly timeoutMillis: number;
  readonly connectMillis?: number;
  readonly maxAttempts?: number;
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
}

/** Makes every SDK client of ours. It takes the class, so that a program loads only the services that it uses. */
export function createClient<Client, Options extends ClientOptions>(
  Service: new (config: object) => Client,
  { timeoutMillis, connectMillis = 5_000, ...config }: Options,
): Client {
  // Only `socketTimeout` covers a reply's body.
  const timeouts = { connectionTimeout: connectMillis, requestTimeout: timeoutMillis, socketTimeout: timeoutMillis };
  // An SQS client would otherwise call the host in a queue's URL, whatever its own endpoint.
  const requestHandler = { ...timeouts, throwOnRequestTimeout: true };
  return new Service({ ...config, useQueueUrlAsEndpoint: false, requestHandler });
}
