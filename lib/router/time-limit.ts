/** The SDK's own default is to wait for ever on a connection that hangs. Only `socketTimeout` covers a reply's body. */
export function timeLimit(requestTimeout: number): object {
  return { connectionTimeout: 5_000, requestTimeout, socketTimeout: requestTimeout, throwOnRequestTimeout: true };
}
